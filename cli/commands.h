// The subcommands. argv[0] is the subcommand's own name, or the list of operations.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

int reduce_command(int argc, char **argv);
int explain_command(int argc, char **argv);
int warm_command(int argc, char **argv);
int fold_command(int argc, char **argv);
int info_command(int argc, char **argv);
int check_command(int argc, char **argv);
int bench_command(int argc, char **argv);

#endif
