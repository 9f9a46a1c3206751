# Adavanne and Virtanen (2017). The demo corpus comes with a scale that takes minutes.

data17 := $(or $(DATA),$(CORPORA)/binaural)
demo17 := $(if $(DATA),,$(data17)/labels.tsv)
runs17 := $(or $(RUNS),$(if $(DATA),5,1))
set17 := $(if $(DATA),,epochs=20 width=0.5 learning_rate=0.003)
store17 := $(call folder,$(data17))
challenge := $(if $(EVAL),$(call folder,$(EVAL)))

FEATURES := mbe bin-mbe bin-mul-mbe bin-fft
$(foreach f,$(FEATURES),$(eval $(call extraction,$(store17)/$(f).h5,$(data17),$(f),$(demo17))))
$(if $(EVAL),$(foreach f,$(FEATURES),$(eval $(call extraction,$(challenge)/$(f).h5,$(EVAL),$(f)))))

# The baseline is not a CRNN, so SET.crnn passes it by.
# Arguments: name, feature, recipe
define row
options := --recipe $(3) $(addprefix --set ,$(set17)) \
	$(call settings,$(EPOCHS),$(WIDTH),$(SET) $(SET.$(3)) $(SET.$(1)))
$(1).stem := $(store17)/$(1)-$$(call key,$$(options))
$(1).models := $$(call trained,$$($(1).stem),$(runs17))
$(1).scores := $$($(1).stem).$(call key,$(runs17) $(FOLDS))
$$(eval $$(call training,$$($(1).stem),$(store17)/$(2).h5,$$(options),$(runs17)))
$$(eval $$(call derivation,$$($(1).scores).h5,predict,$(store17)/$(2).h5 $$($(1).models)))
development += $$($(1).scores).h5
ifneq ($(EVAL),)
evaluation += $$($(1).scores).$(notdir $(challenge)).h5
$$(eval $$(call derivation,$$(lastword $$(evaluation)),predict,$(challenge)/$(2).h5 $$($(1).models)))
endif
endef
development :=
evaluation :=
$(eval $(call row,baseline,mbe,mlp))
$(foreach feature,$(FEATURES),$(eval $(call row,$(feature),$(feature),crnn)))

$(eval $(call result,table2,$(development) $(evaluation),$(development) $(evaluation)))
$(eval $(call result,table1,$(demo17),"$(data17)"))
$(OUT)/table1.md: $(call newer,$(data17),$(OUT)/table1.md)
