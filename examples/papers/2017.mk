# Adavanne and Virtanen (2017). The demo corpus comes with a scale that takes minutes.

data17 := $(or $(DATA),$(CORPORA)/binaural)
demo17 := $(if $(DATA),,$(data17)/labels.tsv)
runs17 := $(or $(RUNS),$(if $(DATA),5,1))
set17 := $(if $(DATA),,epochs=20 width=0.5 learning_rate=0.003)
store17 := $(call folder,$(data17))
challenge := $(if $(EVAL),$(call folder,$(EVAL)))

ROWS ?= baseline mbe $(if $(ARRAY_HOP),,bin-mbe bin-mul-mbe bin-fft) default
PROTOCOLS ?= $(or $(patsubst validate=%,%,$(filter validate=%,$(SET))),training test)
$(if $(and $(ARRAY_HOP),$(filter bin-%,$(ROWS))),$(error ROWS: the binaural rows need audio))

# These take a row. Stored log mel energies stand in for its feature.
feature = $(if $(ARRAY_HOP),array,$(patsubst baseline,mbe,$(1)))
features_file = $(call feature,$(1))$(if $(ARRAY_HOP),-$(call key,$(ARRAY_HOP))).h5
network = $(if $(filter baseline,$(1)),mlp,crnn)
# The published baseline filters its decisions, which the paper does not mention.
recipe = --recipe $(call network,$(1))$(if $(filter baseline,$(1)), --set median=0.54)

# Arguments: folder, data, further prerequisites
extract_all = $(foreach name,$(sort $(foreach row,$(ROWS),$(call feature,$(row)))), \
	$(eval $(call extraction,$(1)/$(call features_file,$(name)),$(2),$(strip \
		$(addprefix --feature ,$(filter-out default,$(name))) $(addprefix --hop ,$(ARRAY_HOP))),$(3))))
$(call extract_all,$(store17),$(data17),$(demo17))
$(if $(EVAL),$(call extract_all,$(challenge),$(EVAL)))

# table2.py reads a file's row from its name, ROW.PROTOCOL.*.h5 or ROW.challenge.*.h5.
# Arguments: row, protocol, options
define cell
stem := $(store17)/$(1).$(2).$(call key,$(3) $(ARRAY_HOP))
features := $(call features_file,$(1))
models := $$(call trained,$$(stem),$(runs17))
scores := $$(stem).$(call key,$(runs17) $(FOLDS))
cells += $$(scores).h5
$$(eval $$(call training,$$(stem),$(store17)/$$(features),$(3),$(runs17)))
$$(eval $$(call derivation,$$(scores).h5,predict,$(store17)/$$(features) $$(models)))
ifneq ($(and $(EVAL),$(filter $(firstword $(PROTOCOLS)) default,$(1) $(2))),)
cells += $(challenge)/$(1).challenge.$$(call key,$$(scores)).h5
$$(eval $$(call derivation,$$(lastword $$(cells)),predict,$(challenge)/$$(features) $$(models)))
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
