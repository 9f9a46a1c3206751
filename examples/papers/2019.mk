# Chytas and Potamianos (2019). The demo corpus comes with a scale that takes minutes.

data19 := $(or $(DATA),$(CORPORA)/array)
demo19 := $(if $(DATA),,$(data19)/labels.tsv)
runs19 := $(or $(RUNS),1)
options19 := --recipe hierarchical $(if $(DATA),,--set epochs=5 --set width=0.1) \
	$(call settings,$(EPOCHS),$(WIDTH),$(SET))
waveform := $(call folder,$(data19))/waveform.h5
store19 := $(dir $(waveform))hierarchical-$(call key,$(options19))
scores19 := $(store19)/$(call key,$(runs19) $(FOLDS))
$(eval $(call extraction,$(waveform),$(data19),waveform,$(demo19)))

# Each network's line in hierarchical.toml. Figure 4's longer windows change those of 100 ms.
lines := 100-0:1 100-5:2 100-10:3 100-20:4 100-30:5 100-40:6 \
	200-0:7 200-5:8 200-10:9 200-20:10 200-30:11 200-40:12
line = $(or $(patsubst $(1):%,%,$(filter $(1):%,$(lines))),$(error OVERLAPS: choose from 0 5 10 20 30 40))
names = $(foreach window,$(1),$(addprefix $(window)-,$(2)))
shorts = $(patsubst %,$(scores19)/short-%.h5,$(call names,$(1),$(2)))
models = $(foreach name,$(1),$(call trained,$(store19)/$(name),$(runs19)))
stepped := predict $(addprefix --direction-step ,$(DIRECTION_STEP))
located := $(scores19)/doa$(DIRECTION_STEP)

# Arguments: name, line and options, command, probabilities
define member
$(call training,$(store19)/$(1),$(waveform),$(options19) --member $(2),$(runs19))
$(call derivation,$(or $(4),$(scores19)/$(1).h5),$(or $(3),predict),$(waveform) $(call models,$(1)))
endef
$(foreach name,$(call names,100 200,$(OVERLAPS)), \
	$(eval $(call member,short-$(name),$(call line,$(name)))))
$(foreach overlap,$(LONGER_OVERLAPS),$(foreach n,3 4, \
	$(eval $(call member,short-$(n)00-$(overlap),$(call line,100-$(overlap)) --set window=0.$(n)))))
$(eval $(call member,long,13))
$(eval $(call member,doa-100,14,$(stepped),$(located)-100.h5))
$(eval $(call member,doa-200,15,$(stepped),$(located)-200.h5))
$(eval $(call member,doa-300,14 --set window=0.3,$(stepped),$(located)-300.h5))

system := $(scores19)/short.$(call key,$(OVERLAPS)).h5 $(scores19)/long.h5 $(located).h5
$(eval $(call derivation,$(firstword $(system)),combine,$(call shorts,100 200,$(OVERLAPS))))
$(eval $(call derivation,$(located).h5,$(stepped),$(waveform) $(call models,doa-100 doa-200)))
ablated := $(call shorts,100 200,$(OVERLAPS)) $(call shorts,300 400,$(LONGER_OVERLAPS)) \
	$(foreach ms,100 200 300,$(located)-$(ms).h5)

$(eval $(call result,table4,$(system),$(system)))
$(eval $(call result,figure3,$(system),$(system)))
$(eval $(call result,figure4,$(system) $(ablated),$(system) $(ablated)))
$(eval $(call result,figure1,$(demo19),"$(data19)"))
$(OUT)/figure1.md: $(call newer,$(data19),$(OUT)/figure1.md)
