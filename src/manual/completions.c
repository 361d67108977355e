#include "manual/manual.h"

static const char RULE_IDS[] = "accel-doctor rules 2>/dev/null | awk \"{print \\$2}\"";

/* The words that an option takes, between spaces, or NULL. */
static const char *choices(struct arena *arena, const struct option *option) {
    return option->type == OPTION_CHOICE          ? str_replace(arena, option->argument, "|", " ")
           : str_equal(option->name, "--require") ? OPTION_FEATURES
                                                  : NULL;
}

static bool takes_path(const struct option *option) {
    return strings_contain(STRINGS("FILE", "DIR", "LIB", "EXE", "SNAPSHOT"), option->argument);
}

static bool takes_rules(const struct option *option) {
    return str_equal(option->argument, "RULES");
}

static const char *command_names(struct arena *arena, const struct option *option,
                                 const char *separator) {
    struct strings names = {0};
    for (enum command_id id = 0; id < COMMAND_NONE; id++)
        if (!option || option_applies(option, id))
            vec_push(arena, &names, COMMANDS[id]->name);
    return strings_join(arena, &names, separator);
}

void write_bash(struct buffer *out) {
    struct arena *arena = out->arena;
    buffer_format(
        out,
        "_accel_doctor() {\n  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} command= each words=\n"
        "  [ \"$before\" != = ] || before=${COMP_WORDS[COMP_CWORD-2]}\n  [ \"$word\" != = ] || word=\n"
        "  for each in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n    case $each in %s) command=$each; break ;; esac\n  done\n"
        "  case $before in\n",
        command_names(arena, NULL, "|"));
    for (const struct option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const char *letter = option_short_name(option), *words = choices(arena, option);
        if (option->argument)
            buffer_format(out, "    %s%s%s) %s ;;\n", letter ? letter : "", letter ? "|" : "",
                          option->name,
                          words                 ? str_format(arena, "words='%s'", words)
                          : takes_rules(option) ? str_format(arena, "words=$(%s)", RULE_IDS)
                                                : "return");
    }
    buffer_add(out, "    *) case $command:$word in\n");
    for (enum command_id id = 0; id <= COMMAND_NONE; id++) {
        buffer_format(out, "      %s:-*) words='", id < COMMAND_NONE ? COMMANDS[id]->name : "");
        for (const struct option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
            if (option_applies(option, id))
                buffer_format(out, "%s ", option->name);
        buffer_add(out, "' ;;\n");
    }
    buffer_format(
        out,
        "      rules:*) words=\"facts test $(%s)\" ;;\n      :*) words='%s' ;;\n    esac ;;\n  esac\n"
        "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\n"
        "complete -o default -F _accel_doctor accel-doctor\n",
        RULE_IDS, command_names(arena, NULL, " "));
}

static const char *zsh_spec(struct arena *arena, const struct option *option) {
    const char *help = str_without(arena, option->help, "'[]"), *words = choices(arena, option),
               *letter = option_short_name(option);
    const char *action = words                 ? str_format(arena, "(%s)", words)
                         : takes_rules(option) ? "_accel_doctor_rules"
                         : takes_path(option)  ? "_files"
                                               : " ";
    const char *value = option->argument ? str_format(arena, ":value:%s", action) : "",
               *repeats = option->type == OPTION_LIST ? "*" : "";
    return str_format(
        arena, "'%s%s%s[%s]%s'%s", repeats, option->name, option->argument ? "=" : "", help, value,
        letter ? str_format(arena, " '%s%s[%s]%s'", repeats, letter, help, value) : "");
}

void write_zsh(struct buffer *out) {
    buffer_format(
        out,
        "#compdef accel-doctor\n\n_accel_doctor_rules() { compadd -- $(%s) }\n\nif (( CURRENT == 2 )); then\n  local -a names=(\n",
        RULE_IDS);
    for (enum command_id id = 0; id < COMMAND_NONE; id++)
        buffer_format(out, "    '%s:%s'\n", COMMANDS[id]->name,
                      str_without(out->arena, COMMANDS[id]->summary, "'"));
    buffer_add(
        out,
        "  )\n  _describe command names\n  return\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in\n");
    for (enum command_id id = 0; id < COMMAND_NONE; id++) {
        buffer_format(out, "  %s) _arguments \\\n", COMMANDS[id]->name);
        for (const struct option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++)
            if (option_applies(option, id))
                buffer_format(out, "    %s \\\n", zsh_spec(out->arena, option));
        buffer_format(out, "    '*:operand:%s' ;;\n",
                      id == COMMAND_RULES ? "_accel_doctor_rules" : "_files");
    }
    buffer_add(out, "esac\n");
}

void write_fish(struct buffer *out) {
    struct arena *arena = out->arena;
    for (enum command_id id = 0; id < COMMAND_NONE; id++)
        buffer_format(out, "complete -c accel-doctor -n __fish_use_subcommand -f -a %s -d '%s'\n",
                      COMMANDS[id]->name, str_without(arena, COMMANDS[id]->summary, "'"));
    buffer_format(
        out,
        "complete -c accel-doctor -n '__fish_seen_subcommand_from rules' -a 'facts test (%s)'\n",
        RULE_IDS);
    for (const struct option *option = OPTIONS; option < OPTIONS + OPTION_COUNT; option++) {
        const char *letter = option_short_name(option), *words = choices(arena, option);
        buffer_format(
            out,
            "complete -c accel-doctor -n '__fish_seen_subcommand_from %s' -l %s%s%s %s -d '%s'\n",
            command_names(arena, option, " "), option->name + 2, letter ? " -s " : "",
            letter ? letter + 1 : "",
            words                 ? str_format(arena, "-x -a '%s'", words)
            : takes_rules(option) ? str_format(arena, "-x -a '(%s)'", RULE_IDS)
            : takes_path(option)  ? "-r"
            : option->argument    ? "-x"
                                  : "",
            str_without(arena, option->help, "'"));
    }
}
