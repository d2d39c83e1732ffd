LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
# A test that hangs fails.
LOG_COMPILER = timeout --kill-after=5 $${TELECL_TEST_TIMEOUT:-400}
SH_LOG_COMPILER = $(LOG_COMPILER)
# Tests crash workers on purpose, and expect to hear the signal's name.
AM_TESTS_ENVIRONMENT = export TELECL_BUILD='$(abs_top_builddir)' CMOCKA_MESSAGE_OUTPUT=TAP \
	ASAN_OPTIONS=handle_segv=0:allocator_may_return_null=1 \
	TSAN_OPTIONS=handle_segv=0:allocator_may_return_null=1:halt_on_error=1:ignore_noninstrumented_modules=1 \
	LSAN_OPTIONS=print_suppressions=0:suppressions=$(abs_top_srcdir)/tests/support/leaks.supp;

SHELL_TESTS = \
	tests/cli/commands.sh tests/cli/files.sh \
	tests/http/buffers.sh tests/http/cache.sh tests/http/launches.sh tests/http/mistakes.sh tests/http/monitoring.sh \
	tests/http/sessions.sh tests/http/smoke.sh tests/icd/processes.sh \
	tests/safety/limits.sh tests/safety/sandbox.sh tests/safety/tls.sh tests/safety/tokens.sh
# These are about files that come with the code, and so are not run again under sanitizers.
FILE_TESTS = tests/deploy/fleet.sh tests/docs/coverage.sh tests/docs/examples.sh
TESTS = $(FILE_TESTS) $(SHELL_TESTS) $(C_TESTS)
# The others are what the shell tests run.
check_PROGRAMS = $(C_TESTS) tests/icd/job tests/library/steady tests/safety/without_landlock
tests_library_steady_LDADD = libtelecl.la
tests_safety_without_landlock_LDADD = $(WORKER_LIBS)
tests_icd_job_LDADD = -lOpenCL
EXTRA_DIST += $(FILE_TESTS) $(SHELL_TESTS) \
	tests/bench/chart.awk tests/bench/measure.sh tests/bench/peer tests/bench/report.awk tests/bench/run \
	 tests/deploy/container.sh tests/deploy/install.sh \
	tests/deploy/kubernetes.sh tests/docs/conformance.jq tests/fuzz/fuzz.h tests/fuzz/run tests/network.sh tests/page.sh \
	tests/soak/run tests/support/cli.sh tests/support/engine.sh tests/support/http.sh tests/support/leaks.supp \
	tests/support/native.sh tests/support/server.sh

check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = tests/support/server.c tests/support/server.h tests/support/test.h
tests_libsupport_la_LIBADD = $(CMOCKA_LIBS)
# A program that lists no sources is made from the one .c file of its own name.
SUPPORT = tests/libsupport.la

C_TESTS = tests/unit/address tests/unit/codec tests/unit/includes tests/unit/values
tests_unit_address_LDADD = $(SUPPORT) libremote.la
tests_unit_codec_LDADD = $(SUPPORT) libproto.la
tests_unit_includes_LDADD = $(SUPPORT) libincludes.la libproto.la
tests_unit_values_LDADD = $(SUPPORT) libserver.la

check_LTLIBRARIES += tests/library/libfixture.la
tests_library_libfixture_la_SOURCES = tests/library/fixture.c tests/library/fixture.h
LIBRARY_FIXTURE = tests/library/libfixture.la $(SUPPORT) libtelecl.la
C_TESTS += tests/library/buffers tests/library/frames tests/library/launches tests/library/sessions
tests_library_buffers_LDADD = $(LIBRARY_FIXTURE)
tests_library_frames_LDADD = $(SUPPORT) libremote.la
tests_library_launches_LDADD = $(LIBRARY_FIXTURE)
tests_library_sessions_LDADD = $(LIBRARY_FIXTURE)

check_LTLIBRARIES += tests/icd/libfixture.la
tests_icd_libfixture_la_SOURCES = tests/icd/fixture.c tests/icd/fixture.h
ICD_FIXTURE = tests/icd/libfixture.la $(SUPPORT) libproto.la -lOpenCL
C_TESTS += \
	tests/icd/buffers tests/icd/events tests/icd/images tests/icd/kernels tests/icd/programs \
	tests/icd/random tests/icd/runtime
tests_icd_buffers_LDADD = $(ICD_FIXTURE)
tests_icd_events_LDADD = $(ICD_FIXTURE)
tests_icd_images_LDADD = $(ICD_FIXTURE)
tests_icd_kernels_LDADD = $(ICD_FIXTURE)
tests_icd_programs_LDADD = $(ICD_FIXTURE)
tests_icd_random_LDADD = $(ICD_FIXTURE)
tests_icd_runtime_LDADD = $(ICD_FIXTURE)

BENCHMARKS = tests/bench/delay tests/bench/tcp tests/bench/opencl tests/bench/library tests/bench/http
FUZZERS = tests/fuzz/binaries tests/fuzz/frames tests/fuzz/json
EXTRA_PROGRAMS = $(BENCHMARKS) $(FUZZERS) tests/soak/sessions
CLEANFILES += $(EXTRA_PROGRAMS)
MEASURE = tests/bench/measure.c tests/bench/measure.h
EXTRA_LTLIBRARIES = tests/bench/prompt.la
CLEANFILES += $(EXTRA_LTLIBRARIES)
tests_bench_prompt_la_LDFLAGS = -module -avoid-version -rpath $(libdir)
tests_bench_delay_SOURCES = tests/bench/delay.c $(MEASURE)
tests_bench_delay_LDADD = libproto.la
tests_bench_tcp_SOURCES = tests/bench/tcp.c $(MEASURE)
tests_bench_tcp_LDADD = libproto.la
tests_bench_opencl_SOURCES = tests/bench/opencl.c $(MEASURE)
tests_bench_opencl_LDADD = libproto.la -lOpenCL
tests_bench_http_SOURCES = tests/bench/http.c $(MEASURE)
tests_bench_http_LDADD = libproto.la $(CLIENT_LIBS)
tests_bench_library_SOURCES = tests/bench/library.c $(MEASURE)
tests_bench_library_LDADD = libproto.la libtelecl.la

tests_fuzz_binaries_LDADD = libserver.la
tests_fuzz_binaries_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_frames_LDADD = libproto.la
tests_fuzz_frames_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_json_LDADD = libserver.la
tests_fuzz_json_LDFLAGS = -fsanitize=fuzzer
tests_soak_sessions_LDADD = libtelecl.la

.PHONY: bench benchmarks fuzzers
fuzzers: $(FUZZERS)
benchmarks: all $(BENCHMARKS) $(EXTRA_LTLIBRARIES)
bench: benchmarks
	$(top_srcdir)/tests/bench/run $(abs_top_builddir)
