"""A small project, and what the real cmake makes of it."""

from .toolkits import shell


def project(tree, finds="find_package(Demo REQUIRED)", links="Demo::demo"):
    tree.text("src/app.c", "int main(void) { return 0; }\n")
    tree.text(
        "src/CMakeLists.txt",
        f"cmake_minimum_required(VERSION 3.16)\nproject(app C)\n{finds}\n"
        f"add_executable(app app.c)\ntarget_link_libraries(app {links})\n",
    )
    tree.setenv(CMAKE_PREFIX_PATH="%prefix")


def configures(tree):
    return not shell(
        tree, "cmake -S src -B out -DCMAKE_C_COMPILER_WORKS=1 -DCMAKE_C_ABI_COMPILED=1"
    ).returncode


def builds(tree):
    return configures(tree) and not shell(tree, "cmake --build out").returncode
