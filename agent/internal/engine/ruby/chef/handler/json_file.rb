# frozen_string_literal: true

class Chef
  class Handler
    # Writes each run's report, with the whole node, to a file in the folder that :path names.
    class JsonFile < Handler
      attr_reader :config

      def initialize(config = {})
        super()
        @config = { path: '/var/chef/reports' }.merge(config)
      end

      def report
        FileUtils.mkdir_p(config[:path], mode: 0o700)
        path = File.join(config[:path], Time.now.strftime('chef-run-report-%Y%m%d%H%M%S.json'))
        names = { all_resources: all_resources.map(&:display_name), updated_resources: updated_resources.map(&:display_name) }
        File.write(path, JSON.pretty_generate(data.merge(names)), perm: 0o600)
      end
    end
  end
end
