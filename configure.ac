AC_INIT([telecl], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AC_PROG_AWK
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])

AC_ARG_ENABLE([server], AS_HELP_STRING([--disable-server], [build only the library, the ICD and the command line]))
AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [make compiler warnings errors]))

AC_CHECK_HEADERS([CL/cl_icd.h uthash.h], [], [AC_MSG_ERROR([$ac_header is missing; scripts/packages installs it])],
                 [#define CL_TARGET_OPENCL_VERSION 300])
PKG_CHECK_MODULES([CLIENT], [libcurl >= 7.80 jansson >= 2.14])
PKG_CHECK_MODULES([CLI], [jansson >= 2.14])
AS_IF([test "$enable_server" != no], [
    PKG_CHECK_MODULES([DAEMON], [libmicrohttpd >= 0.9.75 jansson >= 2.14 gnutls])
    AC_CHECK_LIB([unistring], [u8_check], [DAEMON_LIBS="$DAEMON_LIBS -lunistring"], [AC_MSG_ERROR([libunistring is missing])])
    PKG_CHECK_MODULES([WORKER], [OpenCL libseccomp])
    PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([cmocka is missing, and make check needs it])])
])
AM_CONDITIONAL([SERVER], [test "$enable_server" != no])

AX_APPEND_COMPILE_FLAGS([-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Wformat=2 -Wundef -Wvla \
                         -Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers],
                        [WARNINGS], [-Werror])
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_CONFIG_FILES([Makefile client/telecl.pc])
AC_OUTPUT
