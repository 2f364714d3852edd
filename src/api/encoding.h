// The options that decide how files are written.
#pragma once

#include "work/recipe.h"

#include <imgpipe.h>

bool ip_api_read_encoding(const imgpipe_options *options, ip_recipe *recipe, ip_error *error);
