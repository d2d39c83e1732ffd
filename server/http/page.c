/* The routes that serve the status page. The connection's thread. */
#include "server/http/assets.h"
#include "server/http/request.h"
#include "server/http/routes.h"

/* The page holds a token, so nothing from elsewhere may run in it or frame it. */
#define POLICY                                                                                                         \
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "                     \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static cl_int serve(struct request *request, struct slice asset)
{
    if (request_answer_bytes(request, asset, request->route->answer))
        return request->failure.status;
    MHD_add_response_header(request->response, "Content-Security-Policy", POLICY);
    MHD_add_response_header(request->response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    return CL_SUCCESS;
}

cl_int api_page(struct request *request, json_t *fields)
{
    (void)fields;
    return serve(request, asset_index_html);
}

cl_int api_page_style(struct request *request, json_t *fields)
{
    (void)fields;
    return serve(request, asset_page_css);
}

cl_int api_page_script(struct request *request, json_t *fields)
{
    (void)fields;
    return serve(request, asset_page_js);
}
