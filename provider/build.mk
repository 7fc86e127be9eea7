# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# One library is both the provider that libibverbs loads and the one that
# programs link with for the direct verbs.

LIBSXRC := $(BUILD)/lib/libsxrc.so
PROVIDER_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard provider/*.c))

# libibverbs adds the number of its private interface to a provider's name. That
# is the number of the release that last changed it. The next 30 have links too,
# so that the provider is loaded and can say why it refuses.
PROVIDER_INTERFACES := $(shell awk -F '[{,}]' '/^\t[{]/ { print $$2; newest = $$4 } \
	END { for (n = newest + 1; n <= newest + 30; n++) print n }' provider/releases.h)
PROVIDER_NAMES := $(PROVIDER_INTERFACES:%=libsxrc-rdmav%.so)
PROVIDER_LINKS := $(LIBSXRC) $(addprefix $(BUILD)/lib/,$(PROVIDER_NAMES))

USER_TARGETS += $(PROVIDER_LINKS)

$(PROVIDER_OBJECTS): override CFLAGS += -fPIC -fno-semantic-interposition -D_GNU_SOURCE= \
	$(NL_CFLAGS)

# libibverbs keeps pointers into a provider, so it must never be unloaded.
$(LIBSXRC).1: $(PROVIDER_OBJECTS) provider/libsxrc.map
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -o $@ $(PROVIDER_OBJECTS) -libverbs -lnl-3 -ldl -pthread \
		-Wl,-soname,$(@F),--version-script,provider/libsxrc.map,-z,defs,-z,nodelete

$(PROVIDER_LINKS): $(LIBSXRC).1
	ln -sf $(<F) $@

# Outside /usr, libibverbs finds a provider only by its path.
PROVIDER_DRIVER = $(if $(filter /usr,$(PREFIX)),sxrc,$(LIBDIR)/libibverbs/libsxrc)

# These depend on the prefix, so every installation writes them anew.
PROVIDER_CONFIGURED := $(BUILD)/provider/libsxrc.pc $(BUILD)/provider/sxrc.driver
INSTALL_TARGETS += $(PROVIDER_CONFIGURED)
$(PROVIDER_CONFIGURED): $(BUILD)/%: %.in
	@mkdir -p $(@D)
	@sed -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|' -e 's|@DRIVER@|$(PROVIDER_DRIVER)|' $< >$@

INSTALL_DATA += $(LIBSXRC).1:$(LIBDIR)/libsxrc.so.1
INSTALL_DATA += $(BUILD)/provider/libsxrc.pc:$(LIBDIR)/pkgconfig/libsxrc.pc
INSTALL_DATA += $(BUILD)/provider/sxrc.driver:$(SYSCONFDIR)/libibverbs.d/sxrc.driver
INSTALL_DATA += include/infiniband/sxrcdv.h:$(INCLUDEDIR)/infiniband/sxrcdv.h
INSTALL_DATA += include/rdma/sxrc_reason.h:$(INCLUDEDIR)/rdma/sxrc_reason.h
INSTALL_DATA += $(foreach f,$(wildcard provider/man/*),\
	$f:$(MANDIR)/man$(subst .,,$(suffix $f))/$(notdir $f))
INSTALL_LINKS += $(foreach f,libsxrc.so $(addprefix libibverbs/,$(PROVIDER_NAMES)),\
	$(LIBDIR)/libsxrc.so.1:$(LIBDIR)/$f)
INSTALL_LINKS += $(MANDIR)/man3/sxrcdv_query_device.3:$(MANDIR)/man3/sxrcdv_is_supported.3
INSTALL_LINKS += $(foreach f,sxrcdv_wc_read_source sxrcdv_create_ah_from_source,\
	$(MANDIR)/man3/sxrcdv_poll_cq.3:$(MANDIR)/man3/$f.3)
INSTALL_LINKS += $(foreach f,sxrcdv_query_fault sxrcdv_delete_fault sxrcdv_flush_faults,\
	$(MANDIR)/man3/sxrcdv_add_fault.3:$(MANDIR)/man3/$f.3)
