noinst_LTLIBRARIES += libserver.la
libserver_la_SOURCES = \
	server/daemon/cache.c server/daemon/cache.h server/daemon/census.c server/daemon/census.h \
	server/daemon/compiler.c server/daemon/compiler.h server/daemon/daemon.c server/daemon/daemon.h \
	server/daemon/death.c server/daemon/death.h server/daemon/digest.c server/daemon/digest.h \
	server/daemon/files.c server/daemon/files.h server/daemon/health.c server/daemon/health.h \
	server/daemon/log.c server/daemon/log.h server/daemon/offspring.c server/daemon/offspring.h \
	server/daemon/options.c server/daemon/options.h server/daemon/pool.c server/daemon/pool.h \
	server/daemon/process.c server/daemon/process.h server/daemon/scratch.c server/daemon/scratch.h \
	server/daemon/session.c server/daemon/session.h server/daemon/sessions.c server/daemon/sessions.h \
	server/daemon/spawn.c server/daemon/spawn.h server/daemon/text.c server/daemon/text.h server/daemon/tokens.c \
	server/daemon/tokens.h server/daemon/warden.c server/daemon/warden.h server/http/advert.c \
	server/http/advert.h server/http/arguments.c server/http/arguments.h server/http/assets.h \
	server/http/batch.c server/http/buffers.c server/http/buffers.h server/http/cache.c server/http/data.c \
	server/http/data.h server/http/devices.c server/http/devices.h server/http/dispatch.c server/http/dispatch.h \
	server/http/document.c server/http/document.h server/http/doorman.c server/http/doorman.h \
	server/http/events.c server/http/exchange.c server/http/exchange.h server/http/fields.c server/http/fields.h \
	server/http/launches.c server/http/metrics.c server/http/openapi.c server/http/page.c server/http/probes.c \
	server/http/programs.c server/http/programs.h server/http/relay.c server/http/relay.h server/http/request.c \
	server/http/request.h server/http/routes.c server/http/routes.h server/http/server.c server/http/server.h \
	server/http/sessions.c server/http/stream.c server/http/tls.c server/http/tls.h server/http/tokens.c \
	server/http/traffic.c server/http/traffic.h server/http/values.c server/http/values.h
nodist_libserver_la_SOURCES = assets.c
libserver_la_CFLAGS = $(AM_CFLAGS) $(DAEMON_CFLAGS)
libserver_la_LIBADD = libproto.la $(DAEMON_LIBS)

ASSETS = server/http/schemas.json server/page/index.html server/page/page.css server/page/page.js
EXTRA_DIST += $(ASSETS)
CLEANFILES += assets.c
assets.c: $(ASSETS) scripts/embed
	$(AM_V_GEN)(cd $(top_srcdir) && scripts/embed $(ASSETS)) >$@.new && mv $@.new $@

bin_PROGRAMS += telecld
telecld_SOURCES = server/telecld.c
telecld_CFLAGS = $(libserver_la_CFLAGS)
telecld_LDADD = libserver.la

man_MANS += telecld.8
telecld.8: telecld$(EXEEXT) $(MAN_PAGE)
	$(AM_V_GEN)./telecld --help | $(MAN_PAGE) telecld 8 $(VERSION) 'lend OpenCL devices over the network' >$@

# telecld looks for the worker at this distance from itself, so that a prefix can be moved.
workerdir = $(bindir)/../libexec/telecl
worker_PROGRAMS = telecl-worker
telecl_worker_SOURCES = \
	server/worker/buffer.c server/worker/build_log.c server/worker/build_log.h server/worker/builder.c \
	server/worker/builder.h server/worker/call.c server/worker/call.h server/worker/compile.c \
	server/worker/compile.h server/worker/compile_local.c server/worker/connection.c server/worker/connection.h \
	server/worker/context.c server/worker/context.h server/worker/cursor.c server/worker/describe.c \
	server/worker/describe.h server/worker/device.c server/worker/device.h server/worker/download.c \
	server/worker/driver_program.c server/worker/driver_program.h server/worker/event.c server/worker/event.h \
	server/worker/executor.c server/worker/headers.c server/worker/headers.h server/worker/image.c \
	server/worker/kernel.c server/worker/main.c server/worker/memory.c server/worker/memory.h \
	server/worker/module.c server/worker/module.h server/worker/object.c server/worker/object.h \
	server/worker/operation.c server/worker/operation.h server/worker/printer.c server/worker/printer.h \
	server/worker/program.c server/worker/queue.c server/worker/queue.h server/worker/sampler.c \
	server/worker/sampler.h server/worker/sandbox.c server/worker/sandbox.h server/worker/sandbox_calls.c \
	server/worker/sandbox_files.c server/worker/staging.c server/worker/staging.h server/worker/transfer.h \
	server/worker/upload.c server/worker/worker.h
telecl_worker_CFLAGS = $(AM_CFLAGS) $(WORKER_CFLAGS)
telecl_worker_LDADD = libproto.la $(WORKER_LIBS)
