// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * XRC from a kernel module. Loading it takes two nodes through every step, and
 * fails if anything is wrong. Afterwards each open of /dev/sxrc_xrc_example makes
 * a node, for a program to be the peer of. Start reading at node.h.
 */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "node.h"

static char *device = "sxrc0";
module_param(device, charp, 0444);
MODULE_PARM_DESC(device, "The device of the first node, and of those that programs open");

static int gid_index = 1;
module_param(gid_index, int, 0444);
MODULE_PARM_DESC(gid_index, "Its GID index");

static char *peer_device = "sxrc0";
module_param(peer_device, charp, 0444);
MODULE_PARM_DESC(peer_device, "The device of the second node");

static int peer_gid_index = 1;
module_param(peer_gid_index, int, 0444);
MODULE_PARM_DESC(peer_gid_index, "Its GID index");

static int connect_nodes(struct xrc_node *a, struct xrc_node *b)
{
	return node_connect(a, node_address(b)) ?: node_connect(b, node_address(a));
}

static int run_steps(struct xrc_node *a, struct xrc_node *b)
{
	return connect_nodes(a, b) ?: node_hand_over(b) ?:
	       node_send(a) ?: node_check(b) ?:
	       node_send(b) ?: node_check(a) ?:
	       node_drain(a) ?: node_drain(b) ?: connect_nodes(a, b) ?:
	       node_misaddress(a) ?: node_expect_events(b) ?:
	       node_misaddress(b) ?: node_expect_events(a);
}

static int run_kernel_to_kernel(void)
{
	struct xrc_node *a, *b;
	int err;

	a = node_create(device, gid_index);
	if (IS_ERR(a))
		return PTR_ERR(a);

	b = node_create(peer_device, peer_gid_index);
	err = PTR_ERR_OR_ZERO(b);
	if (!err) {
		err = run_steps(a, b);
		err = node_destroy(b) ?: err;
	}
	return node_destroy(a) ?: err;
}

static int run_step(struct xrc_node *node, unsigned long step)
{
	switch (step) {
	case EXAMPLE_HAND_OVER:
		return node_hand_over(node);
	case EXAMPLE_SEND:
		return node_send(node);
	case EXAMPLE_CHECK:
		return node_check(node);
	case EXAMPLE_DRAIN:
		return node_drain(node);
	case EXAMPLE_MISADDRESS:
		return node_misaddress(node);
	case EXAMPLE_EXPECT_EVENTS:
		return node_expect_events(node);
	default:
		return -EINVAL;
	}
}

static int run_command(struct xrc_node *node, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	struct example_address address;

	switch (command) {
	case EXAMPLE_GET_ADDRESS:
		address = node_address(node);
		return copy_to_user(user, &address, sizeof(address)) ? -EFAULT : 0;
	case EXAMPLE_CONNECT:
		if (copy_from_user(&address, user, sizeof(address)))
			return -EFAULT;
		return node_connect(node, address);
	case EXAMPLE_RUN_STEP:
		return run_step(node, argument);
	default:
		return -ENOTTY;
	}
}

static long example_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct xrc_node *node = file->private_data;
	int err;

	if (mutex_lock_interruptible(&node->lock))
		return -ERESTARTSYS;
	err = node->error ?: run_command(node, command, argument);
	node->error = err;
	mutex_unlock(&node->lock);
	return err;
}

static int example_open(struct inode *inode, struct file *file)
{
	file->private_data = node_create(device, gid_index);
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int example_release(struct inode *inode, struct file *file)
{
	return node_destroy(file->private_data);
}

static const struct file_operations example_fops = {
	.owner = THIS_MODULE,
	.open = example_open,
	.release = example_release,
	.unlocked_ioctl = example_ioctl,
};

static struct miscdevice example_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &example_fops,
	.mode = 0600,
};

static int __init example_init(void)
{
	int err = run_kernel_to_kernel();

	if (err)
		return err;
	pr_info(KBUILD_MODNAME ": every step passed between %s and %s\n", device, peer_device);
	return misc_register(&example_device);
}

static void __exit example_exit(void)
{
	misc_deregister(&example_device);
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("Example of XRC from the kernel, on sxrc");
MODULE_LICENSE("Dual BSD/GPL");
