# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Installation, driven by the SOURCE:DESTINATION lists that the parts fill in.

define newline


endef

source = $(word 1,$(subst :, ,$1))
destination = $(DESTDIR)$(word 2,$(subst :, ,$1))
install_file = install -D -m $1 $(call source,$2) $(call destination,$2)$(newline)
install_link = mkdir -p $(dir $(call destination,$1)) && \
	ln -sfnr $(DESTDIR)$(call source,$1) $(call destination,$1)$(newline)

# Refresh the system's caches, unless the files are only being staged.
live = $(if $(DESTDIR),,if [ "$$(id -u)" = 0 ]; then PATH="$$PATH:/sbin" $1; fi)

.PHONY: install install-user install-modules uninstall
.PHONY: $(INSTALL_TARGETS)
install: install-modules install-user

install-user: user $(INSTALL_TARGETS)
	@$(foreach f,$(INSTALL_PROGRAMS),$(call install_file,755,$f))
	@$(foreach f,$(INSTALL_DATA),$(call install_file,644,$f))
	@$(foreach f,$(INSTALL_LINKS),$(call install_link,$f))
	@$(call live,ldconfig)
	@echo "Installed the provider, headers and tools under $(DESTDIR)$(PREFIX)"

install-modules: modules
	install -D -m 644 $(BUILD)/$(KRELEASE)/kernel/sxrc.ko $(DESTDIR)$(MODDIR)/sxrc.ko
	@$(call live,depmod $(KRELEASE))

uninstall:
	@rm -f $(foreach f,$(INSTALL_PROGRAMS) $(INSTALL_DATA) $(INSTALL_LINKS),\
		$(call destination,$f))
	@find $(DESTDIR)$(DATADIR)/sxrc -type d -empty -delete 2>/dev/null || true
	$(if $(KRELEASE),rm -f $(DESTDIR)$(MODDIR)/sxrc.ko)
	@$(if $(KRELEASE),$(call live,depmod $(KRELEASE)))
	@$(call live,ldconfig)
