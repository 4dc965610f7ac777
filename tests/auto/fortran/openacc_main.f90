! Runs the OpenACC case that the first argument names.
program openacc_main
  use openacc_arrays
  use openacc_types
  implicit none
  character(40) :: name

  call get_command_argument(1, name)
  select case (name)
  case ('allocatable_in_region')
    call allocatable_in_region()
  case ('entered_by_openmp')
    call entered_by_openmp()
  case ('explicit_shape_dummy')
    call explicit_shape_dummy()
  case ('assumed_shape_dummy')
    call assumed_shape_dummy()
  case ('allocatable_dummy')
    call allocatable_dummy()
  case ('reallocation')
    call reallocation()
  case ('module_allocatable')
    call module_allocatable()
  case ('retargeted_pointer')
    call retargeted_pointer()
  case ('column_sections')
    call column_sections()
  case ('optional_arguments')
    call optional_arguments()
  case ('reduction')
    call reduction()
  case ('host_data')
    call host_data()
  case ('runtime_routines')
    call runtime_routines()
  case ('async_queue')
    call async_queue()
  case ('empty_array')
    call empty_array()
  case ('deep_copy')
    call deep_copy()
  case ('component_from_openmp')
    call component_from_openmp()
  case ('parent_from_openmp')
    call parent_from_openmp()
  case ('reallocated_component')
    call reallocated_component()
  case ('nested_types')
    call nested_types()
  case default
    call check(.false., 'there is a case named '//trim(name))
  end select
end program
