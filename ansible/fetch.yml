# Brings the fog node's store, as CSV, and each host's log into the lab's folder.
- name: Fetch results
  hosts: all
  gather_facts: false
  tasks:
    - name: Export and fetch
      ansible.builtin.import_role:
        name: cipherhop
        tasks_from: fetch
