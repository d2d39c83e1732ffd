ACLOCAL_AMFLAGS = -I build-aux/m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/client/include
AM_CFLAGS = -std=c11 -pthread -fstack-protector-strong $(WARNINGS)

bin_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
CLEANFILES =
TEST_EXTENSIONS = .sh
EXTRA_DIST = docker docs scripts

include proto/Makefile.inc
include client/Makefile.inc
if SERVER
include server/Makefile.inc
include tests/Makefile.inc
endif
