set(answer "3.3 +6.3 +9.3 +12.3 +15.3 +18.3 +21.3 +24.3 +27.3 +30.3")

foreach(kernel flang clang)
  copresent_add_test(NAME poster.shared_${kernel} PROGRAM poster_shared_${kernel}
    RUN_FLAGS --no-auto OUTPUT "${answer}")
  copresent_add_test(NAME poster.automatic_${kernel} PROGRAM poster_unmodified_${kernel}
    OUTPUT "${answer}" REPORT bytes_to_device=80 bytes_to_host=80 live_mappings=0)
  copresent_add_test(NAME poster.wrong_without_sharing_${kernel} PROGRAM poster_unmodified_${kernel}
    RUN_FLAGS --no-auto OUTPUT "3.0 +6.0 .* 30.0" FAILS "went through the host")
endforeach()

copresent_add_test(NAME poster.shared_in_automatic_mode PROGRAM poster_shared_flang
  OUTPUT "${answer}")
# --no-auto sets up the device with nothing preloaded, but would switch the linked mode off too.
copresent_add_test(NAME poster.linked RUN_FLAGS --no-auto
  PROGRAM env ARGS -u COPRESENT_NO_AUTO $<TARGET_FILE:poster_linked> OUTPUT "${answer}")
copresent_add_test(NAME poster.through_host PROGRAM poster_through_host
  RUN_FLAGS --no-auto OUTPUT "${answer}")
copresent_add_test(NAME poster.keeps_its_arguments PROGRAM poster_shared_flang ARGS 2
  RUN_FLAGS --no-auto OUTPUT "2.2 +4.2 .* 20.2")
copresent_add_test(NAME poster.passes_check PROGRAM poster_unmodified_flang
  RUN_FLAGS --check OUTPUT "${answer}")
