/* libmicrohttpd's callbacks for a request. The context of both is the daemon. */
#pragma once

#include <microhttpd.h>

enum MHD_Result dispatch_request(void *context, struct MHD_Connection *connection, const char *path, const char *method,
                                 const char *version, const char *bytes, size_t *size, void **request_context);
void dispatch_completed(void *context, struct MHD_Connection *connection, void **request_context,
                        enum MHD_RequestTerminationCode why);
