// The subcommands. argv[0] is the subcommand's own name.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int check_command(int argc, char **argv);

#endif
