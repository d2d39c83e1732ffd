noinst_LTLIBRARIES += libremote.la
libremote_la_SOURCES = \
	client/remote/address.c client/remote/address.h client/remote/control.c client/remote/control.h \
	client/remote/pages.c client/remote/pages.h client/remote/remote.c client/remote/remote.h \
	client/remote/upgrade.c client/remote/upgrade.h
libremote_la_CFLAGS = $(AM_CFLAGS) $(CLIENT_CFLAGS)
libremote_la_LIBADD = libproto.la $(CLIENT_LIBS)

noinst_LTLIBRARIES += libincludes.la
libincludes_la_SOURCES = \
	client/includes/files.c client/includes/files.h client/includes/includes.c client/includes/includes.h \
	client/includes/macros.c client/includes/macros.h client/includes/options.c client/includes/options.h \
	client/includes/tokens.c client/includes/tokens.h

# These libraries have threads and have started libcurl, so they must outlive a dlclose.
CLIENT_LDFLAGS = -Wl,-z,nodelete

lib_LTLIBRARIES += libtelecl.la
include_HEADERS = client/include/telecl.h
libtelecl_la_SOURCES = \
	client/lib/buffer.c client/lib/error.c client/lib/launch.c client/lib/library.h client/lib/order.c \
	client/lib/program.c client/lib/program.h client/lib/server.c client/lib/session.c client/lib/transfer.c \
	client/lib/type.c
libtelecl_la_CFLAGS = $(libremote_la_CFLAGS)
libtelecl_la_LIBADD = libincludes.la libremote.la
libtelecl_la_LDFLAGS = $(CLIENT_LDFLAGS) -version-info 0:0:0 -Wl,--version-script=$(top_srcdir)/client/telecl.map
EXTRA_DIST += client/telecl.map

# The ICD loader has functions of the same names as the three that are exported; -Bsymbolic keeps ours ours.
lib_LTLIBRARIES += libtelecl-icd.la
libtelecl_icd_la_SOURCES = \
	client/icd/absent.c client/icd/absent.def client/icd/buffer.c client/icd/compile.c client/icd/context.c \
	client/icd/context.h client/icd/device.c client/icd/device.h client/icd/dispatch.c client/icd/enqueue.c \
	client/icd/event.c client/icd/event.h client/icd/features.c client/icd/features.h client/icd/image.c \
	client/icd/image.h client/icd/image_commands.c client/icd/kernel.c client/icd/kernel.h \
	client/icd/kernel_info.c client/icd/launch.c client/icd/mapping.c client/icd/memory.c client/icd/memory.h \
	client/icd/object.c client/icd/object.h client/icd/platform.c client/icd/platform.h client/icd/program.c \
	client/icd/program.h client/icd/queue.c client/icd/queue.h client/icd/sampler.c client/icd/sampler.h \
	client/icd/transfer.c client/icd/transfer.h
libtelecl_icd_la_CFLAGS = $(libremote_la_CFLAGS)
libtelecl_icd_la_LIBADD = libincludes.la libremote.la
libtelecl_icd_la_LDFLAGS = $(CLIENT_LDFLAGS) -avoid-version -Wl,-Bsymbolic -Wl,--version-script=$(top_srcdir)/client/icd.map
EXTRA_DIST += client/icd.map

vendorsdir = $(sysconfdir)/OpenCL/vendors
vendors_DATA = telecl.icd
CLEANFILES += telecl.icd
telecl.icd: Makefile
	$(AM_V_GEN)echo '$(libdir)/libtelecl-icd.so' >$@

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = client/telecl.pc

bin_PROGRAMS += telecl
telecl_SOURCES = \
	client/cli/argument.c client/cli/argument.h client/cli/array.c client/cli/array.h client/cli/command.h \
	client/cli/doctor.c client/cli/exec.c client/cli/files.c client/cli/login.c client/cli/main.c \
	client/cli/manage.c client/cli/notation.c client/cli/npy.c client/cli/numbers.c client/cli/replace.c \
	client/cli/replace.h client/cli/report.c client/cli/report.h client/cli/run.c client/cli/stopwatch.h \
	client/cli/transfer.c client/cli/transfer.h
telecl_CFLAGS = $(AM_CFLAGS) $(CLI_CFLAGS)
telecl_LDADD = libtelecl.la $(CLI_LIBS)
# So that a prefix can be moved.
telecl_LDFLAGS = -Wl,-rpath,'$$ORIGIN/../lib'

man_MANS += telecl.1 libtelecl.3
telecl.1: telecl$(EXEEXT) $(MAN_PAGE)
	$(AM_V_GEN)for command in '' $$(./telecl --help | sed -n '/^Commands:/,/^$$/s/^  \([a-z]*\) .*/\1/p'); do \
		./telecl $$command --help; done | $(MAN_PAGE) telecl 1 $(VERSION) 'run OpenCL on a remote device' >$@
libtelecl.3: client/include/telecl.h $(MAN_PAGE)
	$(AM_V_GEN)$(MAN_PAGE) libtelecl 3 $(VERSION) 'run OpenCL kernels on a remote device' \
		<$(top_srcdir)/client/include/telecl.h >$@

completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = client/cli/completion/telecl

noinst_PROGRAMS += client/examples/saxpy client/examples/matmul client/examples/reduce
client_examples_saxpy_LDADD = libtelecl.la
client_examples_matmul_LDADD = libtelecl.la
client_examples_reduce_LDADD = libtelecl.la
EXTRA_DIST += client/examples/saxpy.cl client/examples/saxpy.json
