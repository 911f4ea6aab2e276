posescope_layer(commands GLOB *.cpp USES window)
target_compile_definitions(commands PUBLIC POSESCOPE_VERSION="${PROJECT_VERSION}")

add_executable(posescope main.cpp)
target_link_libraries(posescope PRIVATE commands coreml_runtime CLI11::CLI11)
set_target_properties(posescope PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
posescope_warnings(posescope)
