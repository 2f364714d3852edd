// Pipelines, and the stages that they are made of. An imgpipe_pipeline is an ip_pipeline under another name.
#include "api/options.h"

#include "pipeline/value.h"

const ip_pipeline *ip_api_pipeline(const imgpipe_pipeline *pipeline) {
    static const ip_pipeline empty = {.text = ""};
    return pipeline ? (const ip_pipeline *)pipeline : &empty;
}

static bool parse(imgpipe_context *context, const char *text, const imgpipe_options *given,
                  imgpipe_pipeline **pipeline) {
    imgpipe_options options;
    if (!ip_api_require(context, text) || !ip_api_require(context, pipeline) ||
        !ip_api_copy_sized(&options, sizeof options, given, "imgpipe_options", &context->error))
        return false;
    *pipeline = (imgpipe_pipeline *)ip_pipeline_parse_for_depth(text, options.keep_depth, &context->error);
    return *pipeline != NULL;
}

imgpipe_status imgpipe_pipeline_parse_for(imgpipe_context *context, const char *text, const imgpipe_options *options,
                                          imgpipe_pipeline **pipeline) {
    if (pipeline)
        *pipeline = NULL;
    return IP_API_CALL(context, parse(context, text, options, pipeline));
}

imgpipe_status imgpipe_pipeline_parse(imgpipe_context *context, const char *text, imgpipe_pipeline **pipeline) {
    return imgpipe_pipeline_parse_for(context, text, NULL, pipeline);
}

void imgpipe_pipeline_free(imgpipe_pipeline *pipeline) {
    ip_pipeline_free((ip_pipeline *)pipeline);
}

bool imgpipe_pipeline_measures(const imgpipe_pipeline *pipeline) {
    return ip_api_pipeline(pipeline)->report_count > 0;
}

static const imgpipe_parameter *describe_parameter(imgpipe_context *context, const ip_parameter *parameter,
                                                   bool first) {
    static const char *const no_words[] = {NULL};
    imgpipe_parameter *described = ip_api_take(context, sizeof *described);
    if (!described)
        return NULL;
    ip_text accepts = {0};
    ip_describe_parameter(parameter, &accepts);
    *described = (imgpipe_parameter){
        .name = parameter->name,
        .summary = parameter->summary,
        .accepts = ip_api_keep_text(context, &accepts),
        .fallback = parameter->fallback,
        .words = parameter->words ? parameter->words : no_words,
        .required = parameter->required,
        .positional = first && !parameter->named_only,
    };
    return described->accepts ? described : NULL;
}

static const imgpipe_stage *describe_stage(imgpipe_context *context, const ip_stage *stage) {
    struct {
        imgpipe_stage stage;
        const imgpipe_parameter *parameters[IP_MAX_PARAMETERS + 2];
        const char *examples[IP_MAX_EXAMPLES + 1];
    } *described = ip_api_take(context, sizeof *described);
    if (!described)
        return NULL;
    described->stage = (imgpipe_stage){stage->name,     stage->summary,        stage->description,  stage->pattern,
                                       stage->equal_to, described->parameters, described->examples, !!stage->reporter};
    for (int i = 0; i < IP_MAX_EXAMPLES; i++)
        described->examples[i] = stage->examples[i];

    const ip_parameter report_name = {
        .name = "as", .summary = "its field in the report", .type = IP_TEXT, .fallback = stage->name};
    int count = ip_parameter_count(stage);
    for (int i = 0; i < count + described->stage.measures; i++) {
        described->parameters[i] = i < count ? describe_parameter(context, &stage->parameters[i], i == 0)
                                             : describe_parameter(context, &report_name, false);
        if (!described->parameters[i])
            return NULL;
    }
    return &described->stage;
}

static bool list_stages(imgpipe_context *context, const imgpipe_stage *const **stages) {
    const imgpipe_stage **list = ip_api_take(context, (ip_stage_count + 1) * sizeof(void *));
    if (!list || !ip_api_require(context, stages))
        return false;
    for (size_t i = 0; i < ip_stage_count; i++) {
        list[i] = describe_stage(context, ip_stages[i]);
        if (!list[i])
            return false;
    }
    *stages = list;
    return true;
}

imgpipe_status imgpipe_list_stages(imgpipe_context *context, const imgpipe_stage *const **stages) {
    return IP_API_CALL(context, list_stages(context, stages));
}
