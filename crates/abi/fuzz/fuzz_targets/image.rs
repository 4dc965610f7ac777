#![cfg_attr(fuzzing, no_main)]

copresent_abi_fuzz::target!(copresent_abi_fuzz::properties::image::check);
