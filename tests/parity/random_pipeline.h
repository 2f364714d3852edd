// Pipeline text made from the stage descriptors, so that a new stage is tested without a word here.
#pragma once

#include "pipeline/pipeline.h"
#include "support/random.h"

// One use of the stage that the parser accepts: random values, or else one of its examples.
void add_random_stage(test_random *random, const ip_stage *stage, ip_text *text);

// Two to six stages in an order that the parser accepts. A third of the chains keep to stages that the planner trims
// and reorders.
ip_pipeline *random_chain(test_random *random);

// Of stages that take 16 bits.
ip_pipeline *random_chain_16(test_random *random);
