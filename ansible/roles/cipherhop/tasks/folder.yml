- name: Make the lab's folder
  ansible.builtin.file:
    path: "{{ cipherhop_lab_folder }}"
    state: directory
    mode: "0700"

- name: Keep it out of Git
  ansible.builtin.copy:
    content: "*\n"
    dest: "{{ cipherhop_lab_folder }}/.gitignore"
    mode: "0644"
    force: false
