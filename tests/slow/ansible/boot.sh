#!/bin/sh
# Boots systemd as process 1 of new namespaces: boot.sh IMAGE FOLDER NAME CCACHE
# The host's changes to IMAGE are kept in FOLDER. Every mount ends with the namespaces.
set -eu
image=$1 folder=$2 name=$3 ccache=$4
mkdir -p "$folder/changes" "$folder/work" "$folder/root"
mount -t overlay -o "lowerdir=$image,upperdir=$folder/changes,workdir=$folder/work" overlay "$folder/root"
cd "$folder/root"

mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run
# cipherhop tells hosts apart by this.
cat /proc/sys/kernel/random/uuid >run/boot_id
mount --bind run/boot_id proc/sys/kernel/random/boot_id

mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do
    cp -a "/dev/$device" dev/
done
mkdir -p dev/pts srv/ccache
mount -t devpts -o newinstance,ptmxmode=666,mode=620,gid=5 devpts dev/pts
ln -s pts/ptmx dev/ptmx
mount --bind "$ccache" srv/ccache
echo "$name" >etc/hostname
printf '127.0.0.1 localhost %s\n' "$name" >etc/hosts

pivot_root . mnt
umount --lazy /mnt
# The kernel is the real machine's.
exec setpriv --bounding-set -sys_module,-sys_time,-sys_rawio,-mknod \
    env -i container=other /lib/systemd/systemd
