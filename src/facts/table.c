#include "facts/table.h"

static bool read_columns(struct arena *arena, const cJSON *columns, struct shape *shape,
                         struct error *error) {
    if (!cJSON_IsObject(columns) || !columns->child)
        return error_set(error, "columns: expected an object with at least one column");
    VEC(struct field) fields = {0};
    shape->size = sizeof(struct record);
    for (const cJSON *column = columns->child; column; column = column->next) {
        struct field field = {.name = column->string, .offset = shape->size};
        int type = 0;
        if (!json_check_keys(column, "type meaning", error) ||
            !json_read_choice(column, "type", JSON_REQUIRED, FIELD_TYPE_NAMES, &type, error) ||
            !json_read_text(column, "meaning", JSON_REQUIRED, &field.meaning, error))
            return error_set(error, "columns: %s: %s", column->string, error->message);
        field.type = (enum field_type)type;
        shape->size += type == FIELD_LIST ? sizeof(struct strings) : sizeof(int64_t);
        vec_push(arena, &fields, field);
    }
    shape->fields = fields.items;
    shape->field_count = fields.count;
    return true;
}

bool tables_add(struct arena *arena, struct tables *tables, const cJSON *document,
                struct error *error) {
    struct table *table = ARENA_NEW(arena, struct table);
    struct strings sources = {0};
    const cJSON *rows = NULL, *object;
    if (!json_check_keys(document, "table meaning sources columns rows", error) ||
        !json_read_text(document, "table", JSON_REQUIRED, &table->shape.name, error) ||
        !json_read_text(document, "meaning", JSON_REQUIRED, &table->meaning, error) ||
        !json_read_texts(document, "sources", JSON_OPTIONAL, &sources, error) ||
        !read_columns(arena, json_get(document, "columns"), &table->shape, error) ||
        !json_read_array(document, "rows", JSON_REQUIRED, &rows, error))
        return false;
    cJSON_ArrayForEach (object, rows) {
        const struct record *row = record_from_json(arena, &table->shape, object, NULL, error);
        if (!row)
            return json_fail_at(error, "rows", table->rows.count);
        vec_push(arena, &table->rows, row);
    }
    vec_each (known, &tables->all) {
        if (str_equal((*known)->shape.name, table->shape.name)) {
            *known = table;
            return true;
        }
    }
    vec_push(arena, &tables->all, table);
    return true;
}

const struct table *tables_find(const struct tables *tables, const char *name) {
    vec_each (table, &tables->all)
        if (str_equal((*table)->shape.name, name))
            return *table;
    return NULL;
}

const struct records *table_rows(const struct tables *tables, const char *name) {
    static const struct records none;
    const struct table *table = tables_find(tables, name);
    return table ? &table->rows : &none;
}

const struct record *table_lookup(const struct tables *tables, const char *name, const char *column,
                                  const char *value) {
    table_each (row, tables, name)
        if (str_equal(record_text(*row, column), value))
            return *row;
    return NULL;
}

const struct record *table_match(const struct tables *tables, const char *name, const char *column,
                                 const char *text) {
    table_each (row, tables, name)
        if (strings_match(record_list(*row, column), text))
            return *row;
    return NULL;
}
