noinst_LTLIBRARIES += libproto.la
libproto_la_SOURCES = \
	proto/bounds.h proto/bytes.c proto/bytes.h proto/clock.c proto/clock.h proto/codec.c proto/codec.h \
	proto/commands.c proto/commands.def proto/commands.h proto/containers.h proto/descriptors.c \
	proto/descriptors.h proto/element.c proto/element.h proto/facts.c proto/facts.h proto/id.c proto/id.h \
	proto/image.c proto/image.h proto/ledger.h proto/link.c proto/link.h proto/link_courier.c proto/link_input.c \
	proto/link_private.h proto/local.c proto/local.h proto/numeral.c proto/numeral.h proto/opencl.h \
	proto/recipe.c proto/recipe.h proto/region.c proto/region.h proto/rules.c proto/rules.h proto/seal.c \
	proto/seal.h proto/signature.c proto/signature.h proto/spin.c proto/spin.h proto/status.c proto/status.def \
	proto/status.h proto/wire.c proto/wire.h
libproto_la_LIBADD = -lm
