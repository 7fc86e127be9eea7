# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The checker is a library of its own, so that only checked programs load what it needs.

CHECKER := $(BUILD)/lib/sxrc/check.so
CHECKER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard provider/check/*.c))
CHECKER_JSON := $(BUILD)/obj/provider/check/json.o

USER_TARGETS += $(CHECKER)
INSTALL_DATA += $(CHECKER):$(LIBDIR)/sxrc/check.so

# The profiles are built in, and installed only to be read.
CHECKER_PROFILES := $(wildcard provider/check/profiles/*)
INSTALL_DATA += $(foreach f,$(CHECKER_PROFILES),$f:$(DATADIR)/sxrc-tools/profiles/$(notdir $f))
$(BUILD)/obj/provider/check/profile.o: $(CHECKER_PROFILES)

$(CHECKER_OBJECTS) $(CHECKER_JSON): override CFLAGS += -fPIC -fno-semantic-interposition \
	-D_GNU_SOURCE= -Iprovider -Itools -Itools/userspace

$(CHECKER_JSON): tools/sxrc/json.c
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(CHECKER): $(CHECKER_OBJECTS) $(CHECKER_JSON) $(BUILD)/obj/provider/command.o \
		$(BUILD)/obj/provider/explain.o provider/check/check.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -o $@ $(filter %.o,$^) -libverbs -ldw -lunwind -lxxhash -ldl \
		-pthread -Wl,--version-script,provider/check/check.map,-z,defs,-z,nodelete
