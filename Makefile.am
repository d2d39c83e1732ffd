ACLOCAL_AMFLAGS = -I build-aux/m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_srcdir)/client/include
AM_CFLAGS = -std=c11 -pthread -fstack-protector-strong $(WARNINGS)

bin_PROGRAMS =
noinst_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
CLEANFILES = $(man_MANS)
TEST_EXTENSIONS = .sh
EXTRA_DIST = .dockerignore debian docker scripts
man_MANS =
MAN_PAGE = $(top_srcdir)/scripts/man-page

dist_doc_DATA = README.md CHANGELOG.md
manualdir = $(docdir)/docs
dist_manual_DATA = \
	docs/architecture.md docs/cli.md docs/deploy.md docs/http-api.md docs/icd.md docs/library.md docs/limits.md \
	docs/performance.md docs/performance.svg docs/protocol.md docs/security.md docs/status-page.png

include proto/Makefile.inc
include client/Makefile.inc
if SERVER
include server/Makefile.inc
include tests/Makefile.inc
endif
