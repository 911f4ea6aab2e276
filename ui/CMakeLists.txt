posescope_layer(render GLOB render/*.cpp USES results Qt6::Gui)
target_include_directories(render PUBLIC .)

posescope_layer(window GLOB widgets/*.cpp widgets/*.h window/*.cpp window/*.h USES engine render Qt6::Widgets)
set_target_properties(window PROPERTIES AUTOMOC ON)
