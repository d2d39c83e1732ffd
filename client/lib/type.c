/* Element types, and their scalars as other types and as text. Any thread. */
#include "client/lib/library.h"
#include "proto/numeral.h"

#include <locale.h>
#include <string.h>

_Static_assert((int)TELECL_SCALAR_TEXT == (int)NUMERAL_SIZE, "a scalar's text is a numeral");

/* By element. */
static telecl_type types[ELEMENT_LAST + 1];
static locale_t c_locale;

static void describe_types(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    for (element_type element = 1; element <= ELEMENT_LAST; element++) {
        enum scalar scalar = element_scalar(element);
        types[element] = (telecl_type){element_name(element), scalar_name(scalar), element_width(element),
                                       scalar_size(scalar), element_size(element)};
    }
}

const telecl_type *telecl_type_named(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    element_type element = name ? element_named(name) : 0;

    pthread_once(&once, describe_types);
    if (!element)
        error_format(CL_INVALID_VALUE, "type: \"%.40s\" is no OpenCL type", name ? name : "");
    return element ? &types[element] : NULL;
}

static enum scalar scalar_of(const telecl_type *type)
{
    return element_scalar((element_type)(type - types));
}

static int fail_to_fit(const telecl_type *type, const char *text)
{
    return error_format(CL_INVALID_VALUE, "%.60s does not fit in the type %s", text, type->scalar);
}

int telecl_scalar_convert(const telecl_type *type, void *scalar, const telecl_type *source_type, const void *source)
{
    char text[NUMERAL_SIZE];

    if (!type || !source_type)
        return error_for_null("type");
    if (scalar_store(scalar_of(type), scalar_load(scalar_of(source_type), source), scalar))
        return 0;
    telecl_scalar_format(source_type, source, text);
    return fail_to_fit(type, text);
}

int telecl_scalar_parse(const telecl_type *type, void *scalar, const char *text)
{
    struct number number;

    if (!type)
        return error_for_null("type");
    locale_t own = uselocale(c_locale);
    bool is_number = numeral_parse(text, &number);
    uselocale(own);
    if (!is_number)
        return error_format(CL_INVALID_VALUE, "\"%.60s\" is not a number", text);
    return scalar_store(scalar_of(type), number, scalar) ? 0 : fail_to_fit(type, text);
}

int telecl_scalar_format(const telecl_type *type, const void *scalar, char text[TELECL_SCALAR_TEXT])
{
    if (!type)
        return error_for_null("type");
    locale_t own = uselocale(c_locale);
    numeral_format(scalar_of(type), scalar_load(scalar_of(type), scalar), text);
    uselocale(own);
    return 0;
}
