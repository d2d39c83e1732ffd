/* The structs, opcodes and shapes that commands.def describes. */
#pragma once

#include "proto/bounds.h"
#include "proto/codec.h"
#include "proto/element.h"
#include "proto/id.h"

#define PROTOCOL_VERSION 1
#define PROTOCOL_UPGRADE_TOKEN "telecl/1"
/* The media type of a list of device_info, which the ICD asks for in place of JSON. */
#define PROTOCOL_DEVICES_TYPE "application/vnd.telecl.devices"

enum parameter_kind {
    PARAMETER_UNKNOWN, /* the driver does not say */
    PARAMETER_VALUE,
    PARAMETER_BUFFER,
    PARAMETER_LOCAL,
    PARAMETER_IMAGE,
    PARAMETER_SAMPLER,
    PARAMETER_KIND_COUNT,
};

enum argument_kind {
    ARGUMENT_VALUE,
    ARGUMENT_MEMORY,
    ARGUMENT_NULL,
    ARGUMENT_LOCAL,
    ARGUMENT_SAMPLER,
    ARGUMENT_KIND_COUNT,
};

/* What a program is made from, and what is done with that. */
enum program_form { FORM_SOURCE, FORM_IL, FORM_BINARY, FORM_PROGRAMS, FORM_COUNT };
enum program_step { STEP_NONE, STEP_COMPILE, STEP_BUILD, STEP_COUNT };

/* Where a launch's printf output goes. Drivers mix the output of kernels that run together, so a launch that needs
 * just its own waits for the last such launch that may print. */
enum printing {
    PRINTING_MIXED, /* the reply carries whatever has been printed */
    PRINTING_OWN,   /* the reply carries the launch's own */
    PRINTING_KEPT,  /* the launch's event keeps its own */
    PRINTING_COUNT,
};

#define U32(name, largest) uint32_t name;
#define I32(name) int32_t name;
#define U64(name) uint64_t name;
#define TRIPLE(name) uint64_t name[3];
#define BYTES(name, most) struct slice name;
#define TEXT(name, most) const char *name;
#define ID(name, type) object_id name;
#define MAYBE_ID(name, type) object_id name;
#define NEW_ID(name, type) object_id name;
#define IDS(name, type, most) struct slice name;
#define LIST(name, record, most) struct slice name;
#define NESTED(name, record) struct record name;
#define RECORD(name, fields)                                                                                           \
    struct name {                                                                                                      \
        fields                                                                                                         \
    };                                                                                                                 \
    const struct shape *name##_shape(void);
#define COMMAND(opcode, name, kind, fields) RECORD(name, fields)
#include "proto/commands.def"
#undef U32
#undef I32
#undef U64
#undef TRIPLE
#undef BYTES
#undef TEXT
#undef ID
#undef MAYBE_ID
#undef NEW_ID
#undef IDS
#undef LIST
#undef NESTED
#undef RECORD
#undef COMMAND

#define RECORD(name, fields)

enum opcode {
#define COMMAND(opcode, name, kind, fields) OP_##name = (opcode),
#include "proto/commands.def"
#undef COMMAND
    OP_GREETING = 0x100, /* a greeting; the first frame on a stream */
    OP_ACCEPTED,         /* no body: the command of this serial has been enqueued */
    OP_DATA,             /* no body: the payload continues what the command of this serial reads */
    OP_REPLY,            /* a reply: the command of this serial has ended */
};

/* Room for the fields of any command. */
union command_fields {
#define COMMAND(opcode, name, kind, fields) struct name name;
#include "proto/commands.def"
#undef COMMAND
};

#undef RECORD

struct command {
    shape_getter shape;
    bool queued;
};

/* Returns NULL for an unknown opcode. */
const struct command *command_find(unsigned opcode);
