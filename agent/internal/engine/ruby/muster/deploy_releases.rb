# frozen_string_literal: true

require 'fileutils'

module Muster
  # Which of the folders under releases/ the deploy provider counts as releases, and how it removes them.
  module DeployReleases
    # The oldest comes first. One whose deploy failed is left out.
    def all_releases
      release_folders.reject { |release| release != @in_progress && File.exist?(unfinished_mark(release)) }
    end

    def deployed?(release)
      all_releases.include?(release)
    end

    def current_release?(release)
      File.identical?(new_resource.current_path, release)
    end

    def release_created(_release); end

    def release_deleted(_release); end

    private

    def set_aside_path
      "#{File.dirname(release_path)}/.#{File.basename(release_path)}.replaced"
    end

    # A forced deploy of the live revision takes its folder. If that fails, the folder comes back.
    def keeping_live_release
      return yield unless release_path == previous_release_path

      FileUtils.rm_rf(set_aside_path)
      finished = deployed?(release_path)
      begin
        yield
      rescue StandardError
        FileUtils.rm_rf(release_path) && File.rename(set_aside_path, release_path) if File.exist?(set_aside_path)
        FileUtils.rm_f(unfinished_mark(release_path)) && release_created(release_path) if finished
        raise
      end
      FileUtils.rm_rf(set_aside_path)
    end

    def unfinished_mark(release)
      "#{File.dirname(release)}/.#{File.basename(release)}.unfinished"
    end

    # The mark stays if the deploy fails or is killed. So does the folder, to be looked at, until the next deploy.
    def marked_unfinished
      failed = release_folders.select { |release| File.exist?(unfinished_mark(release)) } - [release_path, live_release]
      failed.each { |release| delete_release(release) }
      FileUtils.mkdir_p(File.dirname(release_path))
      FileUtils.touch(unfinished_mark(@in_progress = release_path))
      yield
      FileUtils.rm_f(unfinished_mark(release_path))
    ensure
      FileUtils.rm_f(unfinished_mark(release_path)) unless File.exist?(release_path)
      @in_progress = nil
    end

    def release_folders
      folder = "#{new_resource.deploy_to}/releases"
      File.directory?(folder) ? Dir.entries(folder).grep(/\A[^.]/).sort.map { |name| "#{folder}/#{name}" } : []
    end

    def live_release
      release_folders.find { |release| current_release?(release) }
    end

    def delete_release(release)
      converge_by("delete the release #{release}") do
        # A process of the old release may still write in it. The mark makes the next deploy delete what is left.
        FileUtils.touch(unfinished_mark(release))
        FileUtils.rm_rf(release)
        if File.exist?(release)
          Chef::Log.warn("#{new_resource.display_name}: some of #{release} could not be deleted; the next deploy will try again")
        else
          FileUtils.rm_f(unfinished_mark(release))
        end
        release_deleted(release)
      end
    end
  end
end
