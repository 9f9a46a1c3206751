# Adavanne and Virtanen (2017). The demo corpus comes with a scale that takes minutes.

data17 := $(or $(DATA),$(CORPORA)/binaural)
demo17 := $(if $(DATA),,$(data17)/labels.tsv)
runs17 := $(or $(RUNS),$(if $(DATA),5,1))
set17 := $(if $(DATA),,epochs=20 width=0.5 learning_rate=0.003)
store17 := $(call folder,$(data17))
challenge := $(if $(EVAL),$(call folder,$(EVAL)))

ROWS ?= baseline mbe $(if $(ARRAY_HOP),,bin-mbe bin-mul-mbe bin-fft) default
PROTOCOLS ?= $(or $(patsubst validate=%,%,$(filter validate=%,$(SET))),training test)

# Each row's feature and recipe. Stored log mel energies stand in for any feature.
feature = $(if $(ARRAY_HOP),array,$(patsubst baseline,mbe,$(1)))
network = $(if $(filter baseline,$(1)),mlp,crnn)
# The published baseline filters its decisions, which the paper does not mention.
recipe = --recipe $(call network,$(1))$(if $(filter baseline,$(1)), --set median=0.54)
extract17 = $(addprefix --feature ,$(filter-out default,$(1))) $(addprefix --hop ,$(ARRAY_HOP))
features17 = $(1)/$(2)$(if $(ARRAY_HOP),-$(call key,$(ARRAY_HOP))).h5

$(foreach f,$(sort $(foreach row,$(ROWS),$(call feature,$(row)))), \
	$(eval $(call extraction,$(call features17,$(store17),$(f)),$(data17),$(call extract17,$(f)),$(demo17))) \
	$(if $(EVAL),$(eval $(call extraction,$(call features17,$(challenge),$(f)),$(EVAL),$(call extract17,$(f))))))

# table2.py reads a file's row from its name, ROW.PROTOCOL.*.h5 or ROW.challenge.*.h5.
# Arguments: row, protocol, options
define cell
stem := $(store17)/$(1).$(2).$(call key,$(3) $(ARRAY_HOP))
models17 := $$(call trained,$$(stem),$(runs17))
scores17 := $$(stem).$(call key,$(runs17) $(FOLDS))
cells += $$(scores17).h5
$$(eval $$(call training,$$(stem),$(call features17,$(store17),$(call feature,$(1))),$(3),$(runs17)))
$$(eval $$(call derivation,$$(scores17).h5,predict,$(call features17,$(store17),$(call feature,$(1))) $$(models17)))
ifneq ($(and $(EVAL),$(filter $(2),$(firstword $(PROTOCOLS)))$(filter default,$(1))),)
cells += $(challenge)/$(1).challenge.$$(call key,$$(scores17)).h5
$$(eval $$(call derivation,$$(lastword $$(cells)),predict,$(call features17,$(challenge),$(call feature,$(1))) $$(models17)))
endif
endef

# Arguments: row, protocol
options17 = $(call recipe,$(1)) $(addprefix --set ,$(set17) $(filter validate=test,validate=$(2))) \
	$(call settings,$(EPOCHS),$(WIDTH),$(SET) $(SET.$(call network,$(1))) $(SET.$(1)))
cells :=
$(foreach row,$(filter-out default,$(ROWS)),$(foreach protocol,$(PROTOCOLS), \
	$(eval $(call cell,$(row),$(protocol),$(call options17,$(row),$(protocol))))))
# The default model chooses no epoch, and keeps its own settings.
$(if $(filter default,$(ROWS)),$(eval $(call cell,default,training,$(addprefix --set ,$(SET.default)))))

$(eval $(call result,table2,$(cells),$(cells)))
$(eval $(call result,table1,$(demo17),"$(data17)"))
$(OUT)/table1.md: $(call newer,$(data17),$(OUT)/table1.md)
