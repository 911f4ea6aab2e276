# Collects all that the engine lacks, so that one message can name it and give the command that gets it.
if(CMAKE_HOST_APPLE)
  set(install_command "brew install")
  # Homebrew keeps libarchive apart, since macOS has its own, though with no headers.
  list(APPEND CMAKE_PREFIX_PATH /opt/homebrew /opt/homebrew/opt/libarchive)
else()
  set(install_command "sudo apt-get install")
endif()

# Notes the package that gives something, and that it is missing unless the variable `found` is true.
macro(need found name debian homebrew)
  set(package ${debian})
  if(CMAKE_HOST_APPLE)
    set(package ${homebrew})
  endif()
  string(APPEND engine_packages " ${package}")
  if(NOT ${found})
    list(APPEND missing_names "${name}")
    string(APPEND missing_packages " ${package}")
  endif()
endmacro()

function(stop_if_any_is_missing)
  if(missing_names)
    list(JOIN missing_names ", " names)
    message(FATAL_ERROR "posescope can't find ${names}. This command gets what is missing:\n"
                        " ${install_command}${missing_packages}")
  endif()
endfunction()
