/* The descriptors of everything in commands.def. Any thread. */
#include "proto/commands.h"

#include "proto/containers.h"

#define FIELD(member, ...)                                                                                             \
    {.name = #member, .offset = offsetof(self, member), .size = sizeof(((self *)0)->member), __VA_ARGS__},
#define U32(name, largest) FIELD(name, .kind = FIELD_U32, .bound = (largest))
#define I32(name) FIELD(name, .kind = FIELD_I32)
#define U64(name) FIELD(name, .kind = FIELD_U64)
#define TRIPLE(name) FIELD(name, .kind = FIELD_TRIPLE)
#define BYTES(name, most) FIELD(name, .kind = FIELD_BYTES, .bound = (most))
#define TEXT(name, most) FIELD(name, .kind = FIELD_TEXT, .bound = (most))
#define ID(name, of) FIELD(name, .kind = FIELD_ID, .type = (of))
#define MAYBE_ID(name, of) FIELD(name, .kind = FIELD_MAYBE_ID, .type = (of))
#define NEW_ID(name, of) FIELD(name, .kind = FIELD_NEW_ID, .type = (of))
#define IDS(name, of, most) FIELD(name, .kind = FIELD_IDS, .type = (of), .bound = (most) * sizeof(object_id))
#define LIST(name, record, most) FIELD(name, .kind = FIELD_LIST, .shape = record##_shape, .bound = (most))
#define NESTED(name, record) FIELD(name, .kind = FIELD_NESTED, .shape = record##_shape)
#define RECORD(name, ...)                                                                                              \
    const struct shape *name##_shape(void)                                                                             \
    {                                                                                                                  \
        typedef struct name self;                                                                                      \
        _Static_assert(sizeof(self) <= CODEC_LARGEST_RECORD, #name " is too large for the codec");                     \
        static const struct field fields[] = {__VA_ARGS__};                                                            \
        static const struct shape shape = {#name, fields, COUNT_OF(fields)};                                           \
        return &shape;                                                                                                 \
    }
#define COMMAND(opcode, name, kind, ...) RECORD(name, __VA_ARGS__)
#include "proto/commands.def"
#undef RECORD
#undef COMMAND

const struct command *command_find(unsigned opcode)
{
    enum { IMMEDIATE, QUEUED };
    static const struct command commands[] = {
#define RECORD(name, fields)
#define COMMAND(opcode, name, kind, fields) [opcode] = {name##_shape, kind},
#include "proto/commands.def"
    };

    return opcode < COUNT_OF(commands) && commands[opcode].shape ? &commands[opcode] : NULL;
}
