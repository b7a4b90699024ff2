publisher_source: "{{ cipherhop_plan.devices[inventory_hostname].source }}"
publisher_replay: "{{ [cipherhop_inventory_folder, cipherhop_replay | expanduser] | path_join }}"
