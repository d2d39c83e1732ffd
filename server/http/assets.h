/* Files that are built into the daemon, by scripts/embed. */
#pragma once

#include "proto/bytes.h"

extern const struct slice asset_index_html, asset_page_css, asset_page_js, asset_schemas_json;
