// XMP, which is written anew from what an XML parser reads. A property is judged by its name, in any name space.
#include "codec/formats.h"
#include "codec/metadata/public/screen.h"

#include <expat.h>

typedef struct rewriter {
    ip_screen *screen;
    XML_Parser parser;
    ip_text output;
    ip_text value;     // the text since the last tag
    size_t leaf_start; // of the element that was opened last, in the output
    bool in_leaf;      // no tag has come since, and its own still lacks the closing bracket
    int depth;
    int private_depth, comment_depth; // of the element that is passed over, or is a comment; else 0
    bool is_whole;
} rewriter;

static void add_escaped(ip_text *output, ip_bytes text, bool in_attribute) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        const char *entity = byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : NULL;
        if (entity)
            ip_text_add(output, entity);
        else if (byte == '\r' || (in_attribute && (byte == '"' || byte < ' ')))
            ip_text_format(output, "&#%d;", byte);
        else
            ip_text_add_bytes(output, &byte, 1);
    }
}

static bool is_comment(const char *name) {
    return strstr(name, ":UserComment");
}

static bool value_passes(rewriter *self, ip_bytes value, bool of_comment) {
    bool passes = !ip_is_encoded_data(value) && !(of_comment && ip_has_private_field(value));
    self->screen->left_out |= !passes;
    return passes;
}

static ip_bytes value_so_far(const rewriter *self) {
    return (ip_bytes){(const uint8_t *)self->value.data, self->value.length};
}

static void end_opening_tag(rewriter *self) {
    if (self->in_leaf)
        ip_text_add(&self->output, ">");
    self->in_leaf = false;
}

static void add_attribute(rewriter *self, const char *name, ip_bytes value) {
    bool declares = ip_starts_with(name, "xmlns");
    if (!declares && (ip_is_private_name(ip_bytes_of(name)) || !value_passes(self, value, is_comment(name))))
        return;
    ip_text_format(&self->output, " %s=\"", name);
    add_escaped(&self->output, value, true);
    ip_text_add(&self->output, "\"");
}

static void open_element(void *user, const char *name, const char **attributes) {
    rewriter *self = user;
    self->depth++;
    if (!self->private_depth && (ip_is_private_name(ip_bytes_of(name)) || strstr(name, ":Thumbnails")))
        self->private_depth = self->depth;
    if (self->private_depth)
        return;
    if (!self->comment_depth && is_comment(name))
        self->comment_depth = self->depth;
    end_opening_tag(self);
    self->leaf_start = self->output.length;
    ip_text_format(&self->output, "<%s", name);
    for (; *attributes; attributes += 2)
        add_attribute(self, attributes[0], ip_bytes_of(attributes[1]));
    self->in_leaf = true;
    self->value.length = 0;
}

// Between the elements of RDF stands only layout.
static void add_text(void *user, const char *text, int size) {
    rewriter *self = user;
    if (self->in_leaf && !self->private_depth)
        ip_text_add_bytes(&self->value, text, (size_t)size);
}

static void write_end(rewriter *self, const char *name) {
    if (!self->in_leaf) {
        ip_text_format(&self->output, "</%s>", name);
    } else if (self->value.length == 0) {
        ip_text_add(&self->output, "/>");
    } else if (value_passes(self, value_so_far(self), self->comment_depth)) {
        end_opening_tag(self);
        add_escaped(&self->output, value_so_far(self), false);
        ip_text_format(&self->output, "</%s>", name);
    } else {
        self->output.length = self->leaf_start;
    }
    self->in_leaf = false;
}

static void close_element(void *user, const char *name) {
    rewriter *self = user;
    if (!self->private_depth)
        write_end(self, name);
    if (self->private_depth == self->depth)
        self->private_depth = 0;
    if (self->comment_depth == self->depth)
        self->comment_depth = 0;
    self->is_whole = --self->depth == 0;
    if (self->is_whole) // padding and whatever else follows is not read
        XML_StopParser(self->parser, XML_FALSE);
}

// XMP forbids a document type, whose entities could grow without bounds.
static void refuse_document_type(void *user, const char *name, const char *system, const char *public, int internal) {
    (void)name, (void)system, (void)public, (void)internal;
    XML_StopParser(((rewriter *)user)->parser, XML_FALSE);
}

ip_bytes ip_screen_xmp(ip_screen *screen, ip_bytes xmp) {
    if (ip_is_padding(xmp))
        return (ip_bytes){0};
    rewriter self = {screen, XML_ParserCreate(NULL)};
    if (!self.parser) {
        screen->out_of_memory = true;
        return (ip_bytes){0};
    }
    bool is_packet = ip_bytes_contain(xmp, IP_LITERAL("<?xpacket"));
    ip_text_add(&self.output, is_packet ? "<?xpacket begin=\"\xef\xbb\xbf\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>" : "");
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, open_element, close_element);
    XML_SetCharacterDataHandler(self.parser, add_text);
    XML_SetStartDoctypeDeclHandler(self.parser, refuse_document_type);
    if (xmp.size <= IP_MAX_METADATA)
        XML_Parse(self.parser, (const char *)xmp.data, (int)xmp.size, XML_TRUE);
    screen->out_of_memory |= XML_GetErrorCode(self.parser) == XML_ERROR_NO_MEMORY || self.value.failed;
    XML_ParserFree(self.parser);
    ip_text_free(&self.value);
    ip_text_add(&self.output, is_packet ? "<?xpacket end=\"w\"?>" : "");
    if (!self.is_whole) {
        screen->unreadable = "XMP data that cannot be read";
        self.output.length = 0;
    }
    return ip_screen_keep(screen, &self.output);
}
