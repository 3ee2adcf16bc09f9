# @package _global_
task: tables
