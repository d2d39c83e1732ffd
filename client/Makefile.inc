noinst_LTLIBRARIES += libremote.la
libremote_la_SOURCES = \
	client/remote/address.c client/remote/address.h client/remote/control.c client/remote/control.h \
	client/remote/pages.c client/remote/pages.h client/remote/remote.c client/remote/remote.h \
	client/remote/upgrade.c client/remote/upgrade.h
libremote_la_CFLAGS = $(AM_CFLAGS) $(CLIENT_CFLAGS)
libremote_la_LIBADD = libproto.la $(CLIENT_LIBS)

# These libraries have threads and have started libcurl, so they must outlive a dlclose.
CLIENT_LDFLAGS = -Wl,-z,nodelete

lib_LTLIBRARIES += libtelecl.la
include_HEADERS = client/include/telecl.h
libtelecl_la_SOURCES = \
	client/lib/buffer.c client/lib/error.c client/lib/launch.c client/lib/library.h client/lib/order.c \
	client/lib/program.c client/lib/program.h client/lib/server.c client/lib/session.c client/lib/transfer.c
libtelecl_la_CFLAGS = $(libremote_la_CFLAGS)
libtelecl_la_LIBADD = libremote.la
libtelecl_la_LDFLAGS = $(CLIENT_LDFLAGS) -version-info 0:0:0 -Wl,--version-script=$(top_srcdir)/client/telecl.map
EXTRA_DIST += client/telecl.map

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = client/telecl.pc

noinst_PROGRAMS += client/examples/saxpy client/examples/matmul client/examples/reduce
client_examples_saxpy_LDADD = libtelecl.la
client_examples_matmul_LDADD = libtelecl.la
client_examples_reduce_LDADD = libtelecl.la
EXTRA_DIST += client/examples/saxpy.json
