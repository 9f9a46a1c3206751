# Chytas and Potamianos (2019). The paper's sizes need real data and a GPU, here or through RUN.

data19 := $(or $(DATA),$(CORPORA)/array)
demo19 := $(if $(DATA),,$(data19)/labels.tsv)
runs19 := $(or $(RUNS),1)
gpu := $(and $(DATA),$(or $(findstring gpu,$(RUN)),$(shell nvidia-smi -L 2>&1 | grep ^GPU)))
RECIPE ?= $(if $(gpu),hierarchical,hierarchical-small)

# Each network's place among the members of each recipe. A short one is short-WINDOW-OVERLAP.
places.hierarchical := \
	short-100-0:1 short-100-5:2 short-100-10:3 short-100-20:4 short-100-30:5 short-100-40:6 \
	short-200-0:7 short-200-5:8 short-200-10:9 short-200-20:10 short-200-30:11 short-200-40:12 \
	long:13 doa-100:14 doa-200:15
places.hierarchical-small := short-100-20:1 short-200-20:2 long:3 doa-100:4 doa-200:5
places := $(or $(places.$(RECIPE)),$(error RECIPE: choose hierarchical or hierarchical-small))
overlaps := $(patsubst short-100-%,%,$(filter short-100-%,$(subst :, ,$(places))))
place = $(or $(patsubst $(1):%,%,$(filter $(1):%,$(places))), \
	$(error OVERLAPS: $(RECIPE) has $(overlaps); choose among them, or give another RECIPE))
OVERLAPS ?= $(overlaps)
LONGER_OVERLAPS ?= $(OVERLAPS)

options19 := --recipe $(RECIPE) $(call settings,$(EPOCHS),$(WIDTH),$(SET))
waveform := $(call folder,$(data19))/waveform.h5
store19 := $(dir $(waveform))$(RECIPE)-$(call key,$(options19))
$(eval $(call extraction,$(waveform),$(data19),--feature waveform,$(demo19)))

shorts := $(foreach ms,100 200,$(addprefix short-$(ms)-,$(OVERLAPS)))
longer := $(foreach ms,300 400,$(addprefix short-$(ms)-,$(LONGER_OVERLAPS)))
locators := doa-100 doa-200 doa-300

# Figure 4's longer windows are changes to the networks of 100 ms.
# Arguments: name, the member's name, further options
member = $(eval $(call training,$(store19)/$(1),$(waveform), \
	$(options19) --member $(call place,$(2)) $(3),$(runs19)))
$(foreach name,$(shorts) long doa-100 doa-200,$(call member,$(name),$(name)))
$(foreach overlap,$(LONGER_OVERLAPS),$(foreach n,3 4, \
	$(call member,short-$(n)00-$(overlap),short-100-$(overlap),--set window=0.$(n))))
$(call member,doa-300,doa-100,--set window=0.3)

# Each fold is predicted by jobs of its own. The scripts read the network from a file's name,
# NETWORK.*.h5, where `short` and `doa` are the system's ensembles.
# Arguments: networks, folds
probabilities = $(foreach name,$(1),$(foreach fold,$(2), \
	$(store19)/$(name).$(if $(filter doa%,$(name)),step$(DIRECTION_STEP).)$(runs19)-runs.$(fold).h5))
# Arguments: name, its networks, fold, options
prediction = $(eval $(call derivation,$(call probabilities,$(1),$(3)),predict --fold $(3) $(4),$(waveform) \
	$(foreach name,$(2),$(foreach run,$(shell seq $(runs19)),$(store19)/$(name)-$(run)-$(3).h5))))
step := $(addprefix --direction-step ,$(DIRECTION_STEP))
short := short.$(call key,$(OVERLAPS))
$(foreach fold,$(FOLDS), \
	$(foreach name,$(shorts) $(longer) long,$(call prediction,$(name),$(name),$(fold))) \
	$(foreach name,$(locators),$(call prediction,$(name),$(name),$(fold),$(step))) \
	$(call prediction,doa,doa-100 doa-200,$(fold),$(step)) \
	$(eval $(call derivation,$(call probabilities,$(short),$(fold)),combine, \
		$(call probabilities,$(shorts),$(fold)))))

system := $(call probabilities,$(short) long doa,$(FOLDS))
singles := $(call probabilities,$(shorts) $(longer) $(locators),$(FOLDS))
$(eval $(call result,table4,$(system),$(system)))
$(eval $(call result,figure3,$(system),$(system)))
$(eval $(call result,figure4,$(system) $(singles),$(system) $(singles)))
$(eval $(call result,figure1,$(demo19),"$(data19)"))
$(OUT)/figure1.md: $(call newer,$(data19),$(OUT)/figure1.md)
