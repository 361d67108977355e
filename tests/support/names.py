"""Names and snippets that many fixtures share."""

ORIGIN = "$ORIGIN"
LIB_A, LIB_B, LIB_X = "liba.so", "libb.so", "libx.so"
DEFINE_F, DEFINE_G = "int f(void){return 1;}", "int g(void){return 2;}"
CALL_F = "int f(void); int use(void){return f();}"
