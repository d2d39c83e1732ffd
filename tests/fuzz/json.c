/* Any bytes as a request's body: through the parser, every route's rules and every element type. */
#include "server/http/document.h"
#include "server/http/routes.h"
#include "server/http/values.h"
#include "tests/fuzz/fuzz.h"

#include <stdlib.h>

/* What has been read must be written so that it reads back the same. */
static void convert(const json_t *data, element_type element)
{
    struct bytes first = {0}, text = {0}, second = {0};
    struct failure failure;

    if (!values_read(data, element, "data", &first, &failure) && (json_is_array(data) || !element)) {
        json_t *written = values_json(slice_of(&first), element);
        document_write(&text, written);
        json_t *again = document_read(slice_of(&text), &failure);
        if (!again || values_read(again, element, "data", &second, &failure) ||
            !slice_equals(slice_of(&first), slice_of(&second)))
            abort();
        json_decref(written);
        json_decref(again);
    }
    if (element)
        values_read_element(data, element, "value", &second, &failure);
    bytes_free(&first);
    bytes_free(&text);
    bytes_free(&second);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct failure failure;
    json_t *document = document_read((struct slice){data, size}, &failure);
    uint64_t sizes[3];

    if (json_is_object(document)) {
        for (const struct route *route = routes; route->method; route++) {
            if (fields_check(document, route->rules, "", &failure))
                continue;
            fields_sizes(document, "global", sizes);
            fields_size(document, "memory");
            fields_nanoseconds(document, "lease", 0);
        }
        if (!fields_check(document, ARGUMENT_RULES, "", &failure) && fields_has(document, "data"))
            convert(json_object_get(document, "data"), fields_element(document, "type", 0));
    } else if (document) {
        convert(document, (element_type)(size % (ELEMENT_LAST + 1)));
    }
    json_decref(document);
    return 0;
}
