- name: Work out the lab
  ansible.builtin.set_fact:
    cipherhop_plan: "{{ lookup('template', 'plan.yml.j2') | from_yaml | combine(cipherhop_settings, recursive=true) }}"
  no_log: true # It may hold an external broker's password.

- name: Make the lab's folder
  ansible.builtin.import_tasks: folder.yml

- name: Write the plan
  ansible.builtin.template:
    src: plan.toml.j2
    dest: "{{ cipherhop_lab_folder }}/plan.toml"
    mode: "0600"
  diff: false

- name: Check the plan, and make the secrets that it lacks
  ansible.builtin.command:
    argv: "{{ cipherhop_command + ['init', 'lab.toml', '--plan', 'plan.toml', '--update'] }}"
    chdir: "{{ cipherhop_lab_folder }}"
  register: cipherhop_init
  changed_when: cipherhop_init.stdout.startswith('Updated')

- name: Replace keys
  ansible.builtin.command:
    argv: "{{ cipherhop_command + ['rekey', '--lab', cipherhop_lab_file, '--'] + cipherhop_named }}"
  vars:
    cipherhop_named: "{{ cipherhop_members.split(',') if cipherhop_members is string else cipherhop_members }}"
  changed_when: true
  when: cipherhop_rekey | bool

- name: Split the lab file into shares
  ansible.builtin.command:
    argv: "{{ cipherhop_command + ['split', '--lab', 'lab.toml', '--out', 'shares'] }}"
    chdir: "{{ cipherhop_lab_folder }}"
  register: cipherhop_split
  changed_when: cipherhop_split.stdout_lines | select('match', 'Wrote') | length > 0

- name: List the nodes for Prometheus
  ansible.builtin.command:
    argv: "{{ cipherhop_command + ['targets', '--lab', cipherhop_lab_file] }}"
  register: cipherhop_targets
  changed_when: false

# Without times, owners and modes, the same code always has the same checksum.
- name: Pack the checkout  # noqa: command-instead-of-module
  ansible.builtin.command:
    cmd: >-
      tar --create --gzip --file {{ cipherhop_lab_folder | quote }}/source.tar.gz
      --sort=name --mtime=2024-01-01T00:00Z --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w
      --exclude=__pycache__ --exclude=*.so --exclude=.* {{ cipherhop_packed | join(' ') }}
    chdir: "{{ cipherhop_checkout }}"
  changed_when: false

- name: Take its checksum
  ansible.builtin.stat:
    path: "{{ cipherhop_lab_folder }}/source.tar.gz"
    checksum_algorithm: sha256
  register: cipherhop_archive
