packages_names: []
# A server among them that cipherhop runs under a unit of its own.
packages_server: ""
packages_title: "{{ packages_server or 'packages' }}"
