# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause

RUN_DIR := $(DATADIR)/sxrc/run
RUN_SOURCE := $(DATADIR)/sxrc/module
RUN_PROGRAMS := sxrc-run build-modules guest/init guest/initramfs-init
RUN_PROGRAMS += guest/bin/sxrc-node guest/bin/sxrc-link guest/hosts/ssh
RUN_PARTS := $(patsubst tools/run/%,%,$(wildcard tools/run/*.sh tools/run/guest/*.sh))

# The server of the guest's files, which only sxrc-run starts.
SHARE_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tools/run/share/*.c))
USER_TARGETS += $(BUILD)/lib/sxrc/sxrc-share
INSTALL_PROGRAMS += $(BUILD)/lib/sxrc/sxrc-share:$(LIBDIR)/sxrc/sxrc-share

$(SHARE_OBJECTS): override CFLAGS += -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64
$(BUILD)/lib/sxrc/sxrc-share: $(SHARE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $^

# The runner builds the module for the guest's kernel from this copy.
MODULE_SOURCES := $(shell find kernel include/rdma -type f ! -name '*.sh' 2>/dev/null)
MODULE_SCRIPTS := $(shell find kernel -name '*.sh' 2>/dev/null)

INSTALL_PROGRAMS += $(foreach f,$(RUN_PROGRAMS),tools/run/$f:$(RUN_DIR)/$f)
INSTALL_PROGRAMS += $(foreach f,$(MODULE_SCRIPTS),$f:$(RUN_SOURCE)/$f)
INSTALL_DATA += $(foreach f,$(RUN_PARTS),tools/run/$f:$(RUN_DIR)/$f)
INSTALL_DATA += $(foreach f,$(MODULE_SOURCES),$f:$(RUN_SOURCE)/$f)
INSTALL_DATA += $(BUILD)/run/layout:$(RUN_DIR)/layout
INSTALL_DATA += tools/run/sxrc-run.1:$(MANDIR)/man1/sxrc-run.1
INSTALL_LINKS += $(RUN_DIR)/sxrc-run:$(BINDIR)/sxrc-run

# Tells the installed runner where the other parts lie, relative to itself.
INSTALL_TARGETS += $(BUILD)/run/layout
$(BUILD)/run/layout:
	@mkdir -p $(@D)
	@realpath -ms --relative-to=$(RUN_DIR) $(RUN_SOURCE) $(BINDIR) $(LIBDIR) >$@
