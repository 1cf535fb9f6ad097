# frozen_string_literal: true

require 'fileutils'

module Muster
  # The folders and links that the deploy provider keeps under deploy_to.
  module DeployLayout
    attr_reader :previous_release_path

    def release_path
      @release_path ||= "#{new_resource.deploy_to}/releases/#{release_slug}"
    end

    def shared_path
      new_resource.shared_path
    end

    def current_path
      new_resource.current_path
    end

    # The time in UTC, or the next second that no release has taken.
    def release_slug
      time = Time.now.utc
      time += 1 while File.exist?("#{new_resource.deploy_to}/releases/#{time.strftime('%Y%m%d%H%M%S')}")
      time.strftime('%Y%m%d%H%M%S')
    end

    def verify_directories_exist
      FileUtils.mkdir_p([shared_path, "#{new_resource.deploy_to}/releases"])
      enforce_ownership
    end

    def enforce_ownership
      return unless new_resource.user || new_resource.group

      refusals = TreeOwner.new(new_resource.user, new_resource.group).take(File.realpath(new_resource.deploy_to))
      Chef::Log.warn("#{new_resource.display_name}: #{refusals.size} files keep their owner: #{refusals[0].message}") if refusals.any?
    end

    def copy_cached_repo
      File.rename(release_path, set_aside_path) if release_path == previous_release_path
      FileUtils.rm_r(release_path) if File.exist?(release_path)
      run_command(command: ['cp', '-RPp', "#{new_resource.destination}/.", release_path])
    end

    def run_symlinks_before_migrate
      link_shared(new_resource.symlink_before_migrate)
    end

    def purge_tempfiles_from_current_release
      new_resource.purge_before_symlink.each { |name| FileUtils.rm_rf("#{release_path}/#{name}") }
    end

    def create_dirs_before_symlink
      new_resource.create_dirs_before_symlink.each { |name| FileUtils.mkdir_p("#{release_path}/#{name}") }
    end

    def link_tempfiles_to_current_release
      create_dirs_before_symlink
      link_shared(new_resource.symlinks)
      run_symlinks_before_migrate
      enforce_ownership
    end

    def link_current_release_to_production
      settings = { to: release_path, owner: new_resource.user, group: new_resource.group }
      part(Chef::Resource::Link, new_resource.current_path, settings).run_action(:create)
    end

    private

    def link_shared(links)
      links.each do |shared, name|
        link = "#{release_path}/#{name}"
        FileUtils.mkdir_p(File.dirname(link))
        File.unlink(link) if File.symlink?(link) # or the new link would land in the folder that this one points at
        FileUtils.ln_sf("#{shared_path}/#{shared}", link)
      end
    end
  end
end
