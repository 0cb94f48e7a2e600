// Shear resistance of a bolt to EN 1993-1-8, written against wit/world.wit with no SDK or bindings.

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPORT(name) __attribute__((export_name(name)))
#define TEXT(...) #__VA_ARGS__
#define COUNT(array) (sizeof(array) / sizeof *(array))

// The canonical ABI's layout of `string` and `list<u8>`, and of `result<values, failure>`.
typedef struct { const char *bytes; size_t length; } slice;
typedef struct {
    uint8_t failed;
    union {
        struct { slice json, data; } values;
        struct { slice message, traceback, location; uint8_t kind; } failure;
    };
} outcome;

static const char DESCRIPTION[] = TEXT({"components": [{
    "componentKey": "bolt_shear", "componentContractVersion": 1, "classification": "flow-node",
    "label": "Bolt shear",
    "description": "Shear resistance of one bolt per shear plane, to EN 1993-1-8 Table 3.4.",
    "inputs": [
        {"portKey": "size", "type": {"kind": "enum", "values": ["M12", "M16", "M20", "M24", "M30", "M36"]}},
        {"portKey": "grade",
         "type": {"kind": "enum", "values": ["4.6", "4.8", "5.6", "5.8", "6.8", "8.8", "10.9"]}},
        {"portKey": "threaded", "type": {"kind": "boolean"}, "required": false, "default": true,
         "description": "Whether the shear plane passes through the thread."}],
    "settings": [
        {"settingKey": "gamma_m2", "type": {"kind": "float64"}, "required": false, "default": 1.25,
         "description": "Partial factor."}],
    "results": [{"portKey": "f_v_rd", "symbol": "F_v_Rd", "type": {"kind": "float64"}, "unit": "kN"}]
}]});

// In mm and mm^2.
static const struct { const char *name; double diameter, stress_area; } SIZES[] = {
    {"\"M12\"", 12, 84.3}, {"\"M16\"", 16, 157}, {"\"M20\"", 20, 245},
    {"\"M24\"", 24, 353},  {"\"M30\"", 30, 561}, {"\"M36\"", 36, 817},
};

// The ultimate strength in MPa, and alpha_v through the thread.
static const struct { const char *name; double f_ub, alpha_v; } GRADES[] = {
    {"\"4.6\"", 400, 0.6}, {"\"4.8\"", 400, 0.5}, {"\"5.6\"", 500, 0.6},   {"\"5.8\"", 500, 0.5},
    {"\"6.8\"", 600, 0.5}, {"\"8.8\"", 800, 0.6}, {"\"10.9\"", 1000, 0.5},
};

// The host puts arguments in memory that it gets here. An instance serves one call, so nothing is freed.
EXPORT("cabi_realloc") void *cabi_realloc(void *old, size_t old_size, size_t align, size_t size) {
    if (size == 0) return (void *)align;
    void *memory = realloc(old_size ? old : NULL, size);
    if (!memory) abort();
    return memory;
}

static slice text(const char *bytes) { return (slice){bytes, strlen(bytes)}; }

static int starts(const char *value, const char *with) { return strncmp(value, with, strlen(with)) == 0; }

// Where a member's value starts, or "". A search is enough, because the host has checked the values
// against the description, and none of them is free text that could look like a key.
static const char *member(const char *json, size_t length, const char *quoted_key) {
    const char *found = length ? strstr(strndup(json, length), quoted_key) : NULL;
    if (!found) return "";
    found += strlen(quoted_key);
    return found + strspn(found, ": \t\r\n");
}

static outcome *fail(const char *message) {
    static outcome failed;
    failed = (outcome){.failed = 1, .failure = {.message = text(message), .kind = 0 /* raised */}};
    return &failed;
}

EXPORT("describe") const slice *describe(void) {
    static const slice description = {DESCRIPTION, sizeof DESCRIPTION - 1};
    return &description;
}

// Each list is a pointer and a length, and the record `values` is its two lists.
EXPORT("execute")
outcome *execute(const char *target, size_t target_length, const char *inputs, size_t inputs_length,
                 const char *data, size_t data_length, const char *settings, size_t settings_length) {
    (void)data, (void)data_length;
    if (target_length != strlen("bolt_shear") || memcmp(target, "bolt_shear", target_length))
        return fail("this file has only the Component `bolt_shear`");

    const char *size_name = member(inputs, inputs_length, "\"size\"");
    const char *grade_name = member(inputs, inputs_length, "\"grade\"");
    size_t size = 0, grade = 0;
    while (size < COUNT(SIZES) && !starts(size_name, SIZES[size].name)) size++;
    while (grade < COUNT(GRADES) && !starts(grade_name, GRADES[grade].name)) grade++;
    if (size == COUNT(SIZES) || grade == COUNT(GRADES)) return fail("the bolt's size or grade is unknown");

    const char *factor = member(settings, settings_length, "\"gamma_m2\"");
    double gamma_m2 = *factor ? strtod(factor, NULL) : 1.25;
    if (!(gamma_m2 >= 1)) return fail("the setting `gamma_m2` must be at least 1");

    int threaded = !starts(member(inputs, inputs_length, "\"threaded\""), "false");
    double area = threaded ? SIZES[size].stress_area : M_PI * pow(SIZES[size].diameter, 2) / 4;
    double alpha_v = threaded ? GRADES[grade].alpha_v : 0.6;

    static char json[64];
    static outcome done;
    // Seventeen digits bring every double back exactly.
    snprintf(json, sizeof json, "{\"f_v_rd\":%.17g}", alpha_v * GRADES[grade].f_ub * area / gamma_m2 / 1000);
    done.values.json = text(json);
    return &done;
}
