# The papers' tables and figures. docs/papers.md explains the variables.
# A file's folder is named after all that it was made with, so other settings never reuse it.

OUT ?= build
FOLDS ?= $(if $(DATA),1 2 3 4,1)

RESULTS := table1 table2 table4 figure1 figure3 figure4
.PHONY: $(RESULTS) stale
$(RESULTS): %: $(OUT)/%.md
	@cat $<

SEDTOOL = $(RUN) $(BIN)/python -m sedtool
PACKAGE := $(shell find sedtool -name '*.py' -o -name '*.toml')
SCRIPTS := examples/papers
STORE := $(OUT)/papers

key = $(firstword $(shell echo '$(strip $(1))' | cksum))
folder = $(STORE)/$(call key,$(abspath $(1)))
# "stale" if anything in folder 1 is newer than file 2. Make could not list names with spaces.
newer = $(if $(wildcard $(2)),$(if $(shell find -L "$(1)" -newer $(2) | head -1),stale))
# For each run and fold: PREFIX-RUN-FOLD.h5
trained = $(foreach run,$(shell seq $(2)),$(foreach fold,$(FOLDS),$(1)-$(run)-$(fold).h5))
settings = $(addprefix --set ,$(addprefix epochs=,$(1)) $(addprefix width=,$(2)) $(3))

# Each of these takes the file to make first.
# Arguments: data, options, further prerequisites
define extraction
$(1): $(PACKAGE) $(4) $(call newer,$(2),$(1)) | $(INSTALLED)
	$$(SEDTOOL) extract "$(2)" $(3) -o $$@ > /dev/null
endef

# Arguments: features, options, runs
define training
$(call trained,$(1),$(4)): $(1)-%.h5: $(2)
	$$(SEDTOOL) train $$< $(3) $$(join --run= --fold=,$$(subst -, ,$$*)) -o $$@ > /dev/null
endef

# Arguments: command, inputs
define derivation
$(1): $(3)
	$$(SEDTOOL) $(2) $$^ -o $$@ > /dev/null
endef

# The mark is renewed when the list of inputs changes, even to one of older files.
# Arguments: inputs, arguments
define result
$(OUT)/$(1).md: $(2) $(STORE)/$(1).$(call key,$(2) $(3)) $(SCRIPTS)/$(1).py $(SCRIPTS)/layout.py
	$(BIN)/python $(SCRIPTS)/$(1).py $$@ $(3)
$(STORE)/$(1).$(call key,$(2) $(3)): | $(INSTALLED)
	@mkdir -p $$(@D) && rm -f $(STORE)/$(1).* && touch $$@
endef

include $(SCRIPTS)/2017.mk $(SCRIPTS)/2019.mk
