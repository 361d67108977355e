add_executable(fuzz main.c binary.c text.c)
target_link_libraries(fuzz PRIVATE cli_layer)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
