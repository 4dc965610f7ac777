! Built without the module's object file.
program bound_calls_only
  use, intrinsic :: iso_c_binding, only: c_size_t, c_sizeof
  use copresent
  implicit none
  integer, target :: values(4)
  character(len=200) :: message
  type(copresent_entry_info) :: info

  if (copresent_share(values) /= COPRESENT_ABSENT) error stop "shared an absent array"
  if (copresent_last_error(message, len(message, c_size_t)) == 0) error stop "no message"
  if (copresent_enter(values, 0) /= COPRESENT_OK) error stop "could not enter"
  if (copresent_describe(values, info) /= COPRESENT_OK) error stop "could not describe"
  if (info%bytes /= c_sizeof(values)) error stop "wrong size"
end program
